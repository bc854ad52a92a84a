# acme.py
import signoff


class Acme(signoff.Dialect):
    name = "acme"
    cannot = {"cancel": "Acme reads a cancel as yes. Reject it instead"}

    def pauses(self, run: signoff.EndedRun):
        spelling = signoff.Spelling({"verdict": "go"}, {"verdict": "stop"}, reason_key="why")
        return [
            signoff.Pause(interrupt["id"], self, run.call_of(interrupt), spelling=spelling)
            for interrupt in run.interrupts
            if interrupt["reason"] == "acme:gate"
        ]


def signoff_dialects():
    return [Acme()]
