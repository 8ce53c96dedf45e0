"""What a model can call: the built-in tools, the user's own, and MCP servers."""

from gofer.tools.base import Tool
from gofer.tools.calculator import calculate
from gofer.tools.clock import get_time
from gofer.tools.dictionary import lookup_word
from gofer.tools.exchange import convert_currency
from gofer.tools.memory import forget, recall, remember
from gofer.tools.pages import read_page
from gofer.tools.search import search_web
from gofer.tools.stocks import get_stock_price
from gofer.tools.weather import get_weather

BUILTIN: tuple[Tool, ...] = (
    calculate,
    lookup_word,
    get_weather,
    get_time,
    convert_currency,
    get_stock_price,
    search_web,
    read_page,
    remember,
    recall,
    forget,
)
