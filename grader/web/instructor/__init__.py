"""The pages of a course's staff."""

from flask import Blueprint

blueprints: tuple[Blueprint, ...] = ()
