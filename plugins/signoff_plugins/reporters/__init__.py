"""The built-in reports, all made from one `Report`."""

from signoff import Reporter


def signoff_reporters() -> list[Reporter]:
    from signoff_plugins.reporters import github, html, json_report, junit

    return [
        Reporter("json", json_report.render),
        Reporter("junit", junit.render),
        Reporter("html", html.render),
        Reporter("github", github.render, automatic=True),
    ]
