# weather.py
from pydantic import BaseModel
from rich.text import Text

import signoff


class Place(BaseModel):
    city: str


class Forecast(BaseModel):
    temperature: int


class Weather(signoff.ToolBlock[Place, Forecast]):
    tool = "get_weather"


def draw(block: Weather) -> Text:
    degrees = f"{block.value.temperature} °C" if block.value else "…"
    return Text(f"{block.args.city}: {degrees}", "bold")


def signoff_handlers():
    return [Weather]


def signoff_renderers():
    return [signoff.Renderer(Weather, draw)]
