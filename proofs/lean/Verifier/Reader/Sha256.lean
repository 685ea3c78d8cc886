/-! SHA-256 (FIPS 180-4). No claim depends on it: it only notices a table that was edited after it was written. -/

namespace Verifier.Reader.Sha256

/-- The first 32 bits after the point of the `k`-th roots of the first `n` primes. -/
private def roots (k n : Nat) : Array UInt32 :=
  let primes := (Array.range 312).filter fun p => 2 ≤ p && (List.range p).all fun d => d < 2 || p % d != 0
  (primes.take n).map fun p => UInt32.ofNat <|
    (List.range 36).foldr (init := 0) fun bit root => if (root + 2 ^ bit) ^ k ≤ p * 2 ^ (32 * k) then root + 2 ^ bit else root

private def constants := roots 3 64

private def rotate (x n : UInt32) : UInt32 := x >>> n ||| x <<< (32 - n)

private def compress (state : Array UInt32) (bytes : ByteArray) (start : Nat) : Array UInt32 := Id.run do
  let mut w := (Array.range 16).map fun i => (4).fold (fun j _ word => word <<< 8 ||| bytes[start + 4 * i + j]!.toUInt32) 0
  for i in [16:64] do
    let (x, y) := (w[i - 15]!, w[i - 2]!)
    w := w.push <|
      w[i - 16]! + (rotate x 7 ^^^ rotate x 18 ^^^ x >>> 3) + w[i - 7]! + (rotate y 17 ^^^ rotate y 19 ^^^ y >>> 10)
  let mut v := state
  for word in w, constant in constants do
    let #[a, b, c, d, e, f, g, h] := v | break
    let first := h + (rotate e 6 ^^^ rotate e 11 ^^^ rotate e 25) + (e &&& f ^^^ ~~~e &&& g) + constant + word
    let second := (rotate a 2 ^^^ rotate a 13 ^^^ rotate a 22) + (a &&& b ^^^ a &&& c ^^^ b &&& c)
    v := #[first + second, a, b, c, d + first, e, f, g]
  return state.zipWith (· + ·) v

def digest (bytes : ByteArray) : String :=
  let length := (Array.range 8).reverse.map fun i => UInt8.ofNat ((8 * bytes.size) >>> (8 * i))
  let padded := bytes.push 0x80 ++ ⟨Array.replicate ((119 - bytes.size % 64) % 64) 0 ++ length⟩
  let state := (padded.size / 64).fold (fun block _ state => compress state padded (64 * block)) (roots 2 8)
  String.join (state.toList.map (·.toBitVec.toHex))

end Verifier.Reader.Sha256
