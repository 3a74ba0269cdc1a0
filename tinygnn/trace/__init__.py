"""Look inside a running model: its messages, its tape, and where a NaN came from."""

from tinygnn.trace.answer import Answer
from tinygnn.trace.layer import Layer
from tinygnn.trace.nans import detect_nan
from tinygnn.trace.recorder import Trace
from tinygnn.trace.stepping import Step, Tape

__all__ = ["Answer", "Layer", "Step", "Tape", "Trace", "detect_nan"]
