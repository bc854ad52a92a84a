# guard.py
from pydantic import BaseModel

import signoff


class Settings(BaseModel):
    protected: list[str] = []


def signoff_settings():
    return Settings


def signoff_deciders(settings: Settings):
    def protect(block: signoff.InteractiveBlock) -> signoff.Decision | None:
        args = (block.call and block.call.args) or {}
        if args.get("path") in settings.protected:
            return signoff.Decision("rejected", reason="it is protected")
        return None

    return [protect]
