"""Episodes of Gymnasium and PettingZoo: how one is stored, made again and checked.

`Remade` is the simulation `gymnasium`.
"""

from replaykit.adapters.episodes.episode import Remade

__all__ = ["Remade"]
