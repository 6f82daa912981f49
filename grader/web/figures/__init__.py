"""Typeset statements and numbers, and pictures drawn on the server from a problem's steps."""

from grader.web.figures.charts import draw_heat_map, draw_plot
from grader.web.figures.flow import Badge, draw_flow, flow_of
from grader.web.figures.network import Network, draw_network, find_network
from grader.web.figures.notation import GivenView, Layout, Notation, Symbol, givens_of, symbol
from grader.web.figures.typesetting import inline, plain, typeset

__all__ = [
    "Badge",
    "GivenView",
    "Layout",
    "Network",
    "Notation",
    "Symbol",
    "draw_flow",
    "draw_heat_map",
    "draw_network",
    "draw_plot",
    "find_network",
    "flow_of",
    "givens_of",
    "inline",
    "plain",
    "symbol",
    "typeset",
]
