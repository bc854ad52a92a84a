"""The settings of a `chat`, and what it says about the signoff.yaml that it uses."""

from dataclasses import replace
from typing import NamedTuple

from signoff.plugins.loader import PluginLoader
from signoff.scenario.format import Settings
from signoff.scenario.layer import APPROVING_RULES
from signoff.scenario.origins import sources_for, withheld_from
from signoff.scenario.resolve import Scenario, resolve
from signoff.scenario.sources import Options, Source, inline


class ChatSetup(NamedTuple):
    """A chat's settings, where they came from, and the notes to show about them."""

    scenario: Scenario
    sources: list[Source[Settings]]
    """The flags, then what applies of signoff.yaml."""
    notes: list[str]


async def chat_setup(
    options: Options, loader: PluginLoader, attended: bool, stored: Source[Settings] | None = None
) -> ChatSetup:
    """Resolve a chat. `stored` are the settings of a parked conversation."""
    options, own = replace(options, is_chat=True), stored or inline("chat")
    scenario = await resolve(own, options, loader)
    # The file's refusals are there to stop a yes that no person gave.
    only_a_person_decides = attended and not options.auto and not scenario.plugins.deciders
    if only_a_person_decides:
        scenario = replace(scenario, default_rules=())
    flags, _, *files = sources_for(own, options)
    sources, notes = [flags, *([stored] if stored else []), *files], []
    for file in files:
        withheld = withheld_from(file, scenario.plugins)
        notes.append(f"Using {file.document.file}.")
        if bound := [name for name in withheld if name != APPROVING_RULES]:
            notes.append(
                f"  Not its {', '.join(bound)}: they are only for the origin of that file's `url`. "
                "Set it to this agent's, or pass them as flags."
            )
        if APPROVING_RULES in withheld:
            notes.append("  Not its approving rules: `chat` takes those from --policy only.")
        if any(rule in scenario.default_rules for rule in file.rules):
            notes.append("  Its refusals apply. Rules from --policy come before them.")
    return ChatSetup(scenario, sources, notes)
