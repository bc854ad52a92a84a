# team.py
import os

import httpx

import signoff


class FreshToken(httpx.Auth):
    def auth_flow(self, request):
        request.headers["Authorization"] = f"Bearer {os.urandom(16).hex()}"
        yield request


def one_line_each(report: signoff.Report) -> str:
    return "".join(f"{signoff.visible(each.name)}: {each.status}\n" for each in report.scenarios)


def signoff_auth():
    return FreshToken()


def signoff_reporters():
    return [signoff.Reporter("lines", one_line_each)]
