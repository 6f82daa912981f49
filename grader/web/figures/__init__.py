"""Typeset statements and numbers, and pictures drawn on the server from a problem's steps."""

from grader.web.figures.flow import Badge, draw_flow, flow_of
from grader.web.figures.givens import Given, givens_of
from grader.web.figures.heat_map import draw_heat_map
from grader.web.figures.latex import inline, plain
from grader.web.figures.network import Network, draw_network, find_network
from grader.web.figures.notation import Layout, Notation, Symbol, symbol
from grader.web.figures.plot import draw_plot
from grader.web.figures.statement import typeset

__all__ = [
    "Badge",
    "Given",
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
