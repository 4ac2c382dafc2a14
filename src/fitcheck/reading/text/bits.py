"""A mask over the bytes of a block, packed 64 to a word so that a step covers them all at once.

Byte i of the text is bit i % 64 of word i // 64, so a shift to the left moves marks to later bytes.
"""

import numpy as np
from numpy.typing import NDArray

from fitcheck.arrays import Ints, Mask

Bits = NDArray[np.uint64]


def packed(mask: Mask) -> Bits:
    """With at least one clear bit after the last."""
    octets = np.packbits(mask, bitorder="little")
    return np.concatenate([octets, np.zeros(8 - len(octets) % 8, np.uint8)]).view("<u8")


def unpacked(bits: Bits) -> Mask:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool)


def count_before(bits: Bits, positions: Ints) -> Ints:
    """How many bits are set before each position."""
    word, bit = positions >> 6, (positions & 63).view(np.uint64)
    through_word = np.cumsum(np.bitwise_count(bits), dtype=np.intp)
    rest_of_word = np.bitwise_count(bits[word] >> bit)
    counts: Ints = through_word[word] - rest_of_word
    return counts


def later(bits: Bits, step: int = 1) -> Bits:
    """Each bit moved on by a power of two."""
    if step >= 64:
        return np.concatenate([np.zeros(step // 64, np.uint64), bits])[: len(bits)]
    moved = bits << np.uint64(step)
    moved[1:] |= bits[:-1] >> np.uint64(64 - step)
    return moved


def running(flips: Bits, keeps: Bits) -> Bits:
    """The solution of state[i] = flips[i] XOR (keeps[i] AND state[i - 1]).

    This is a parallel prefix scan (Kogge and Stone). Putting the rule for byte i - 1 into that
    for byte i gives a rule of the same form that reaches back two bytes, then four, and so on.
    Once no `keeps` is left, no state depends on an earlier one, and `flips` is the answer.
    """
    step = 1
    while keeps.any():
        flips, keeps = flips ^ (later(flips, step) & keeps), keeps & later(keeps, step)
        step *= 2
    return flips
