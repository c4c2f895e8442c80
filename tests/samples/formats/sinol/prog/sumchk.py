import sys

got, wanted = (open(path).read().strip() for path in sys.argv[2:4])
print("OK" if got == wanted else "OK\nthe sign\n50" if got == "-" + wanted else "WRONG\nno")
