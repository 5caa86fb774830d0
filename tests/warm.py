"""New Python processes that need not import torch and Lightning, which takes five seconds.

A server imports the two, but nothing of gdlbench, and forks for each command. Only on Linux is
such a fork safe, so elsewhere each command starts from nothing.
"""

import gc
import json
import os
import runpy
import signal
import subprocess
import sys
from importlib import import_module
from pathlib import Path

PATIENCE_SECONDS = 600


class Server:
    """Runs one command at a time."""

    def __init__(self):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        plain = os.environ | {"PYTHONPATH": ""}
        self.process = subprocess.Popen([sys.executable, "-P", __file__], env=plain, **pipes)

    def start(self, arguments, environment, out, err):
        """Starts `python -m MODULE …` or `python -c CODE …`, and gives its process id."""
        request = [arguments, environment, str(Path.cwd()), str(out), str(err)]
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        return int(self.process.stdout.readline())

    def wait(self):
        return int(self.process.stdout.readline())

    def stop(self):
        self.process.communicate()


class ColdServer:
    def start(self, arguments, environment, out, err):
        with out.open("wb") as stdout, err.open("wb") as stderr:
            streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr}
            command = [sys.executable, *arguments]
            self.process = subprocess.Popen(
                command, env=environment, start_new_session=True, **streams
            )
        return self.process.pid

    def wait(self):
        return self.process.wait(PATIENCE_SECONDS)

    def stop(self):
        pass


def next_request():
    """Returns in a child, once for each request. The server itself ends here."""
    for line in sys.stdin.buffer:
        if not (child := os.fork()):
            return json.loads(line)
        print(child, flush=True)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    os._exit(0)


def become(arguments, environment, folder, out, err):
    os.setsid()
    signal.alarm(PATIENCE_SECONDS)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for number, (path, mode) in enumerate([(os.devnull, "rb"), (out, "wb"), (err, "wb")]):
        with Path(path).open(mode) as file:
            os.dup2(file.fileno(), number)
    sys.path[:0] = [folder, *filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))]
    flag, target, *sys.argv[1:] = arguments
    if flag == "-m":
        runpy.run_module(target, run_name="__main__", alter_sys=True)
    else:
        exec(target, {"__name__": "__main__"})


if __name__ == "__main__":
    import_module("pytorch_lightning")
    gc.freeze()  # or each child's search for garbage would copy all the memory
    become(*next_request())
