import Verifier.Examples.Checker
import Verifier.Examples.Multiplicity
import Verifier.Examples.Temporal
