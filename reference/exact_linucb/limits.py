"""Every limit on input. docs/limits.md states them for users."""

from exact_linucb.errors import InputError

DIMENSION = 1024
OPTIONS = 100_000  # arms, or actions in a round
ROUND_NUMBERS = 6_000_000  # numbers on a line; 10,000 actions at d = 512 are 5,120,000
STATE_NUMBERS = 2**26  # the models that have been trained, times the dimension squared
WAITING_UPDATES = 10_000_000  # in a batch or a window
BOX_DIMENSION = 16  # a box has 2^d vertices
NUMBER_DIGITS = 5_000
EXPONENT = 5_000
STORED_DIGITS = 1_000_000  # of a number in a snapshot: exact sums outgrow their inputs
SNAPSHOT_BYTES = 2**28
CONFIG_BYTES = 2**22
JOBS = 256
LINE_CHARACTERS = 2**27
PRINTED_DIGITS = 1_000
REAL_EXPONENT = 64  # of a power of an exact real
PRECISION_BITS = 8_192
LAB_STEPS = 100_000
VECTOR_BYTES = 2**28  # of a file of vectors
CASE_REQUESTS = 1_000_000
EXAMPLES = 1_000_000  # of one search
SKIP_LIST_BYTES = 2**16
REPLY_BYTES = 2**24  # of one line from a port
PROBLEM_BYTES = 2**18  # of a problem or answer file
PROBLEM_DIMENSION = 32
PROBLEM_OPTIONS = 32
PROBLEM_ROUNDS = 200  # updates and rounds together
PROBLEM_BITS = 4_096  # of a problem's common denominator or largest number, times its dimension
ANSWER_CHARACTERS = 10_000
ANSWER_NESTING = 20
ANSWER_FUNCTIONS = 100  # roots and logarithms in one answer
ANSWER_SIDES = 20  # of a chain of equal signs
ANSWER_OPERATIONS = 10_000  # on the entries of vectors and matrices, in one formula
CLASS_SIZE = 2_000  # names on a roster, or sheets in a folder
ANSWER_BITS = 4_096  # of any number on the way to an answer's value


def check(what: str, amount: int, limit: int) -> None:
    """Refuse an amount that is past its limit."""
    if amount > limit:
        raise InputError(f"{what} is past the limit of {limit:,}")
