import Verifier.Examples.Checker
import Verifier.Examples.Logistic
import Verifier.Examples.Multiplicity
import Verifier.Examples.Removal
import Verifier.Examples.Temporal
