"""Keeps so many MiB alive, in large blocks or in small objects, and makes garbage meanwhile."""

import sys


class Node:
    def __init__(self, following):
        self.following = following


def make(small):
    if not small:
        return [1] * (1 << 17)
    head = None
    for _ in range((1 << 20) // 56):
        head = Node(head)
    return head


def down(levels):
    return levels and down(levels - 1) + 1


how, size = input().split()
mib = int(size)
kept = [None] * mib
if how == "deep":
    sys.setrecursionlimit(2 * mib)
    down(mib)
elif how == "array":
    kept[0] = [1] * (mib << 17)
else:
    for i in range(4 * mib):
        kept[i % mib] = make(how == "objects")
print("ok")
