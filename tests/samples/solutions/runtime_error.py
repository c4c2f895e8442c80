# Expects a line for each number, but they share one.
a = int(input())
b = int(input())
print(a + b)
