"""The real command in a pseudo-terminal, read as a person would see it."""

import termios
import time

import pexpect
import pyte

from tests.support.command import SIGNOFF, environment

CTRL_C, CTRL_D, CTRL_U, DOWN = "\x03", "\x04", "\x15", "\x1b[B"
QUESTION = "? type a letter, then Enter"


class Terminal:
    def __init__(self, folder, *args, columns=100, rows=200, env=None, emulate=True):
        self.screen = pyte.Screen(columns, rows)
        self.raw = ""
        self._draw = pyte.Stream(self.screen).feed if emulate else len
        self._child = pexpect.spawn(
            SIGNOFF,
            list(map(str, args)),
            cwd=folder,
            env=environment(TERM="xterm-256color", **env or {}),
            dimensions=(rows, columns),
            encoding="utf-8",
        )
        self._child.delaybeforesend = None
        self.screen.write_process_input = self._child.send  # answers "where is the cursor?"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.close(force=True)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display).rstrip()

    def type(self, keys):
        self._child.send(keys)

    def answer(self, text):
        """Wait for a question, and enter this at it."""
        self.wait_for_question()
        self.type(f"{text}\r")
        self.wait_until(lambda: not self.text.endswith(QUESTION))

    def wait_for_question(self):
        self.wait_until(lambda: self.text.endswith(QUESTION))

    def signal(self, number):
        self._child.kill(number)

    @property
    def is_restored(self):
        """Whether a shell could use the terminal: it echoes, reads lines and has its cursor."""
        modes = termios.tcgetattr(self._child.child_fd)[3]
        return modes & termios.ECHO and modes & termios.ICANON and not self.screen.cursor.hidden

    def say(self, message):
        self.wait_for_chat_line()
        row = self.screen.cursor.y
        self.type(f"{message}\r")
        self.wait_until(lambda: self.screen.cursor.y > row)

    def wait_for(self, text, count=1):
        self.wait_until(lambda: self.text.count(text) >= count)

    def wait_for_chat_line(self):
        self.wait_until(lambda: self.text.endswith("\n>"))

    def wait_until(self, condition, seconds=30):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, self.text
            assert self._read() or condition(), self.text

    def watch(self, seconds):
        deadline = time.monotonic() + seconds
        self.wait_until(lambda: time.monotonic() > deadline)

    def exit_code(self):
        deadline = time.monotonic() + 30
        while self._read():
            assert time.monotonic() < deadline, self.text
        assert "Traceback" not in self.raw, self.text
        return self._child.wait()

    def _read(self):
        """False once the command has ended."""
        try:
            data = self._child.read_nonblocking(1 << 16, 0.05)
        except pexpect.TIMEOUT:
            return True
        except pexpect.EOF:
            return False
        self.raw += data
        self._draw(data)
        return True
