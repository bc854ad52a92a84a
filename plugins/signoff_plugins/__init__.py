"""The built-in plugins. They use the same hooks and the same public API as anyone's."""

# In precedence order, after every declared plugin. `dojo` must be declared, and
# `decision_log` is loaded for `--log`.
ALWAYS_ON = (
    "handlers",
    "command_operator",
    "copilotkit_runtime",
    "dialects.crewai",
    "dialects.mastra",
    "dialects.tanstack",
    "dialects.langchain",
    "dialects.langgraph",
    "dialects.adk",
    "dialects.agent_framework",
    "dialects.strands",
    "dialects.ag2",
    "dialects.dotnet",
    "dialects.copilotkit",
    "dialects.standard",
    "dialects.agno",
    "renderers",
    "reporters",
)
