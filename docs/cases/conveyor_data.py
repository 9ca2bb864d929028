"""Writes the conveyor's two synthetic logs, from equations that owe nothing to Halfarrow."""

import math
import random
from collections.abc import Callable
from pathlib import Path

MASS, STIFFNESS, DRAG = 240.0, 16_000.0, 130.0
STEP, STEPS_PER_ROW, ROWS = 1e-3, 20, 301


def rates(state: list[float], wanted: float) -> list[float]:
    drum, stretch, speed, integral = state
    error = wanted / 0.1 - drum
    asked = 15 * error + integral
    torque = max(-25.0, min(25.0, asked))
    pull = STIFFNESS * stretch + 300 * (0.1 * drum - speed)
    return [torque - 0.1 * pull, 0.1 * drum - speed, (pull - DRAG * speed) / MASS, 20 * error + (torque - asked) / 0.2]


def write(name: str, wanted: Callable[[float], float], seed: int) -> None:
    noise, state = random.Random(seed), [0.0] * 4
    lines = ["Synthetic data: not from a real conveyor", "t [s],wanted [m/s],speed [m/s]"]
    for step in range(ROWS * STEPS_PER_ROW):
        time = step * STEP
        if step % STEPS_PER_ROW == 0:
            lines.append(f"{time:.2f},{wanted(time):.4f},{state[2] + noise.gauss(0, 0.002):.4f}")
        middle = [x + STEP / 2 * rate for x, rate in zip(state, rates(state, wanted(time)), strict=True)]
        state = [x + STEP * rate for x, rate in zip(state, rates(middle, wanted(time + STEP / 2)), strict=True)]
    Path(__file__).with_name(name).write_text("\n".join(lines) + "\n")


write("conveyor-steps.csv", lambda t: 0.6 * min(t / 0.1, 1) - 0.3 * max(0, min((t - 3) / 0.1, 1)), 1)
write("conveyor-waves.csv", lambda t: 0.4 * min(t, 1) + 0.05 * math.sin(t * t), 2)
