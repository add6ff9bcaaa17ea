"""pytest fixtures for a seatrial environment. The types here are for annotating tests."""

from pytest_seatrial.client import Client, Object
from pytest_seatrial.environment import Environment, SeatrialError
from pytest_seatrial.waiting import WaitTimeout, has_condition

__all__ = ["Client", "Environment", "Object", "SeatrialError", "WaitTimeout", "has_condition"]
