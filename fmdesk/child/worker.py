"""A child's life: take one request, carry it out, end."""

import faulthandler
import os
import signal
from typing import NoReturn

from . import harness, limits, subject_server, trials
from .channel import BatchingChannel, Channel
from .failure import describe
from .output import Output
from .rehearsal import rehearse
from .wire import greet


def serve() -> None:
    """As a spawned child, whose standard streams are its pipes to the application."""
    pipes, leave = [os.dup(standard) for standard in (0, 1, 2)], os._exit
    try:
        greet()
        silence()
        main(*pipes)
    finally:
        leave(0)


def silence() -> None:
    nothing = os.open(os.devnull, os.O_RDWR)
    for standard in (0, 1, 2):
        os.dup2(nothing, standard)
    os.close(nothing)


def main(incoming: int, outgoing: int, faults: int) -> None:
    # These say where the program was when it crashed, or when it was stopped for taking too long.
    faulthandler.enable(faults, all_threads=False)
    if hasattr(faulthandler, "register"):
        faulthandler.register(signal.SIGTERM, faults, all_threads=False, chain=True)
    _locate_exits(faults)

    channel = Channel(incoming, outgoing)
    request = channel.receive()
    if request["t"] == "rehearse":
        rehearse()
        request = channel.receive()
    limits.cap(request["megabytes"])
    carry_out = {"run": harness.run_all, "serve": subject_server.serve, "trials": trials.serve}[request["t"]]
    outlet = BatchingChannel(incoming, outgoing) if request.get("batched") else channel
    try:
        carry_out(request, outlet, Output(outlet))
    except MemoryError as error:
        limits.release_reserve()
        channel.send("memory", **describe(error))


def _locate_exits(faults: int) -> None:
    """`os._exit` raises no signal, so it has to write its own dump."""
    real_exit, pid = os._exit, os.getpid()

    def dump_and_exit(status: int) -> NoReturn:
        if os.getpid() == pid:
            faulthandler.dump_traceback(faults, all_threads=False)
        real_exit(status)

    os._exit = dump_and_exit
