while True:
    n, m, t = map(int, input().split())
    if n == 0:
        break
    free = 0
    for i in range(n):
        line = input()
        free += line.count(".")
        if "S" in line:
            dog = (i, line.find("S"))
        if "D" in line:
            door = (i, line.find("D"))
    # TODO: walls
    steps = abs(dog[0] - door[0]) + abs(dog[1] - door[1])
    if steps <= t <= free + 1 and steps % 2 == t % 2:
        print("YES")
    else:
        print("NO")
