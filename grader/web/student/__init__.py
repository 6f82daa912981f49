"""The pages that students use."""

from flask import Blueprint

blueprints: tuple[Blueprint, ...] = ()
