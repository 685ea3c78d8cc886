"""A whole folder: every claim goes to the prover of its scope, and the findings become the report."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import count
from pathlib import Path

from .claims import VERDICTS, Claim, Finding
from .question import Subject
from .reading import FORMAT, Rejected, at, fields, need, quote, read_json, read_table, texts, typed, whole
from .setting import PROVERS, Setting

Progress = Callable[[int, int], object]


class Certificate(Setting):
    """Constructing one reads the folder. `confirm` proves its claims."""

    def __init__(self, folder: Path) -> None:
        with at("certificate.json"):
            top = read_json(folder / "certificate.json")
            need(typed(top, dict, "its content").get("format") == FORMAT, "it is not a certificate from verifier")
            version = whole(top.get("version"), "version")
            need(version in (1, 2), "its version is not 1 or 2; a newer checker may read it")
            names = "format version tables sources assumptions model errors question scope tolerance summary decisions"
            optional = ["fingerprint", "joint"] * (version > 1)
            fields(top, names + " proof_of proofs" + " evidence" * (version > 1), optional)
            digests = fields(top["tables"], "train.csv decisions.csv")
        train = read_table(folder / "train.csv", digests[0])
        super().__init__(top, train, read_table(folder / "decisions.csv", digests[1]))
        need(("joint" in top) == PROVERS[self.scope].IS_JOINT, "the field joint is for the scopes together and parity")
        self.prover = PROVERS[self.scope](self)
        with at("question"):
            self.subjects = self.question.subjects()

    def confirm(self, progress: Progress = lambda done, total: None, *, require_all: bool = False) -> list[str]:
        """Prove every claim or raise `Rejected`. Returns the lines that say what was proved."""
        statements, claims = self.statements(), self.claims()
        findings = self.findings(claims, progress)
        self.confirm_summary(claims)
        titles = [f"id {quote(claim.id)}{words}" for claim, (_, _, words) in zip(claims, self.subjects, strict=True)]
        named = [*zip(titles, findings, strict=True), *((self.scope, each) for each in self.prover.conclusions())]
        unproved = [title for title, finding in named if not finding.vouched and finding.verdict != "unknown"]
        open_brackets = [title for title, finding in named if not finding.bracket_vouched]
        for noun, lacking in ("verdict", unproved), ("bracket", open_brackets):
            if require_all and lacking:
                which = f"{how_many_are(len(lacking), noun)} not vouched for, first that of {lacking[0]}"
                raise Rejected(f"--require-all was given, and {which}")
        caveats, report = self.prover.caveats(), []
        for title, part in (
            ("Assumptions", self.assumptions(claims)),
            ("Stated by the writer, not proved", statements),
            ("Not vouched for", caveats),
            ("Claims", [f"{title}: {finding}" for title, finding in named]),
        ):
            report += [f"{title}:", *(f"  {line}" for line in part)] if part else []
        if self.prover.outcome:
            return [*report, f"Certificate accepted{' in part' * bool(caveats or unproved)}: {self.prover.outcome}."]
        ending = f" {how_many_are(len(open_brackets), 'bracket')} NOT VOUCHED FOR." * bool(open_brackets)
        return [*report, last_line(findings, self.scope, in_part=bool(caveats or unproved)) + ending]

    def place(self, index: int) -> str:
        name = typed(self.top["decisions"][index], dict, "each of decisions").get("id")
        return f"claim {index + 1}, id {quote(name)}"

    def claims(self) -> list[Claim]:
        listed, proof_of, proofs = (typed(self.top[name], list, name) for name in ("decisions", "proof_of", "proofs"))
        wanted = len(self.subjects)
        need(len(listed) == len(proof_of) == wanted, f"there must be {wanted} decisions and proof_of")
        used = {whole(index, "each of proof_of", len(proofs)) for index in proof_of}
        need(len(used) == len(proofs), "a proof is not used")
        claims = []
        for index, (value, (_, own_id, _)) in enumerate(zip(listed, self.subjects, strict=True)):
            with at(self.place(index)):
                claims.append(Claim(value, self.version, self.prover.REQUIRED, self.prover.OPTIONAL))
                need(own_id in (None, claims[index].id), f"its id should be {quote(own_id)}")
        return claims

    def findings(self, claims: list[Claim], progress: Progress) -> list[Finding]:
        sharing: dict[tuple[int, Subject], list[int]] = {}
        for index, (subject, _, _) in enumerate(self.subjects):
            sharing.setdefault((self.top["proof_of"][index], subject), []).append(index)
        done = count(1)

        def advance() -> None:
            progress(next(done), self.prover.steps + len(sharing))

        with at("evidence"):
            self.prover.prepare(advance)
        found = {}
        for (which, subject), indices in sharing.items():
            with at(self.place(indices[0])):
                proof = typed(self.top["proofs"][which], dict, "a proof")
                if subject.x is None:
                    need(fields(proof, "unseen")[0] is True, "it has a category that training never saw")
                judge = None if subject.x is None else self.prover.judge(proof, subject)
            for index in indices:
                with at(self.place(index)):
                    claim = claims[index]
                    found[index] = judge(claim) if judge else claim.undetermined("a category unseen in training")
            advance()
        return [found[index] for index in range(len(claims))]

    def confirm_summary(self, claims: list[Claim]) -> None:
        counts = [len(claims), *(sum(claim.verdict == verdict for claim in claims) for verdict in VERDICTS)]
        with at("summary"):
            stated = [whole(each, "a count") for each in fields(self.top["summary"], "decisions " + " ".join(VERDICTS))]
            need(stated == counts, f"the counts of decisions, robust, fragile and unknown are {counts}, not {stated}")

    def assumptions(self, claims: list[Claim]) -> list[str]:
        lines = [*self.model.words, *(errors.words + "." for errors in self.errors), self.question.words]
        if self.question.of_rows:
            repeats = len(claims) - len({claim.id for claim in claims})
            lines.append(
                f"A claim's id is its cell in the column {quote(self.top['question']['id'])} of decisions.csv"
                + (f", where AN ID IS REPEATED in {repeats} of the {len(claims)} rows." if repeats else ".")
            )
        lines.append("Everything else in the tables is right, and the penalty and the encoding stay fixed.")
        return [*lines, f"The scores in certificate.json are within {self.top['tolerance']} of the exact ones."]

    def statements(self) -> list[str]:
        """What the writer says, which no proof covers."""
        lines = [f"Assumed: {quote(text, 2000)}" for text in texts(self.top["assumptions"], "assumptions")]
        if "fingerprint" in self.top:
            lines.append(f"The model's fingerprint is {quote(typed(self.top['fingerprint'], str, 'fingerprint'))}")
        *sources, options = fields(self.top["sources"], "train decisions options")
        for table, source in zip((self.train, self.decisions), sources, strict=True):
            if source is not None:
                name, digest = texts(fields(source, "name sha256"), "a source's fields")
                need(re.fullmatch("[0-9a-f]{64}", digest), f"{quote(digest)} is not a SHA-256")
                lines.append(f"{table.name} was read from {quote(name)}, SHA-256 {digest}")
        for name, values in typed(options, dict, "options").items():
            lines.append(f"Read with {quote(name)}: {', '.join(map(quote, texts(values, 'an option')))}")
        return lines


def how_many_are(number: int, noun: str) -> str:
    return f"1 {noun} is" if number == 1 else f"{number} {noun}s are"


def last_line(findings: list[Finding], scope: str, in_part: bool) -> str:
    proved = Counter(finding.verdict for finding in findings if finding.vouched)
    called = Counter(finding.verdict for finding in findings if not finding.vouched)
    claims, unknown = f"{len(findings)} claim{'s' * (len(findings) != 1)}", proved["unknown"] + called["unknown"]
    if not in_part:
        counts = f"{proved['robust']} robust, {proved['fragile']} fragile, {unknown} unknown"
        return f"Certificate accepted: {claims}: {counts}."
    vouched = f"{proved['robust']} robust, " * bool(proved["robust"]) + f"{proved['fragile']} fragile"
    if (proved["robust"] or scope == "logistic") and not called["robust"] + called["fragile"]:
        return f"Certificate accepted in part: {claims}: {vouched}, {unknown} unknown. Every verdict is proved."
    others = f"{called['robust']} called robust" + f", {called['fragile']} called fragile" * bool(called["fragile"])
    return f"Certificate accepted in part: {claims}: {vouched}; {others} and {unknown} unknown are NOT VOUCHED FOR."
