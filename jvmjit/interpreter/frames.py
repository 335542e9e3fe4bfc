"""Lists a thread's translated frames for stack traces and for the collector."""

import sys
from array import array
from types import FrameType

from jvmjit._runtime import ffi, lib
from jvmjit.records.memory import address_of

from .running import flow_of, run_method
from .translation import HANDED_OVER, Place

_END_OF_RUN, _END_OF_LIST = (0, 0), (0, 1)  # see PythonFrames


def _live_references(frame: FrameType, method: int, place: Place) -> list[int]:
    flow, variables = flow_of(method), frame.f_locals
    if place.stack_references is None:
        values = list(variables.values())
    else:
        names = [f"v{slot}" for slot, _ in flow.variables(flow.live_references(place.bci))]
        values = [variables.get(name) for name in (*names, *place.stack_references)]
    return [value & 0xFFFFFFFF for value in values if type(value) is int]


def _stopped_frame(thread: int) -> FrameType:
    found: list[FrameType] = []
    lib.append_stopped_frame(thread, id(found))
    return found[0]


def list_frames(thread: int, with_references: bool, most: int) -> int:
    """The address of a PythonFrames, which is cut off after `most` pairs of words.

    The thread is 0 for this one. Another is outside the Java state, and stays there.
    """
    frame: FrameType | None = _stopped_frame(thread) if thread else sys._getframe()
    words, references = array("I"), array("I")
    while frame and len(words) < 2 * most:
        if frame.f_code is run_method.__code__:
            words.extend(_END_OF_RUN)
        elif frame.f_code.co_name == "run" and (places := frame.f_globals.get("P")):
            method, place = frame.f_globals["M"], places[frame.f_lineno]
            if place.reported_bci != HANDED_OVER:
                words.extend((method, place.reported_bci))
                if with_references:
                    references.extend(_live_references(frame, method, place))
        frame = frame.f_back
    words.extend(_END_OF_LIST)
    data = (array("I", (len(words), len(references))) + words + references).tobytes()
    memory = lib.malloc(len(data))
    ffi.memmove(memory, data, len(data))
    return address_of(memory)
