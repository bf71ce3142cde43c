# not finished, I ran out of time
n = int(input())
for case in range(n):
    r, c, k = map(int, input().split())
    for i in range(r):
        line = input()
        if "Y" in line:
            you = (i, line.find("Y"))
        if "G" in line:
            goal = (i, line.find("G"))
    # TODO: stones
    steps = abs(you[0] - goal[0]) + abs(you[1] - goal[1])
    print("Case", case + 1, ":", steps)
