# The built-in languages. docs/languages.md explains each key, and how to add or change one.
format: 1
languages:
  python:
    name: Python
    aliases: [py, python3]
    style: python
    extensions: [.py, .py3]
    tools: {python: "{judge_python}"}
    install: install Python 3
    locate: ["{python}", -I, -c, "import sys; print(sys.prefix); print(sys.base_prefix)"]
    version: "{python} --version"
    packages: &packages
      - lib*/python*/site-packages
      - lib/python*/dist-packages
      - local/lib/python*/dist-packages
    needs_utf8: true
    main_guard: '^if\b.{0,20}__name__'
    build:
      - "{python}"
      - -I
      - -S
      - -c
      - |
        import sys
        for name in sys.argv[1:]:
            with open(name, "rb") as source:
                try:
                    compile(source.read(), name[2:], "exec", dont_inherit=True)
                except Exception as error:
                    import traceback
                    sys.exit("".join(traceback.format_exception_only(type(error), error)))
      - "{used}"
    # Not -I, which hides the program's own modules, and not -S, which removes exit().
    run: "{python} -B -s {flags} {program}/{entry}"
    environment:
      PYTHONUTF8: 1
      # So that the order of a set, and with it a verdict, is the same on every run.
      PYTHONHASHSEED: 0
      # Idle BLAS threads spin, and that would be charged as CPU time.
      OPENBLAS_NUM_THREADS: 1
      OMP_NUM_THREADS: 1
      MKL_NUM_THREADS: 1
    exception: &traceback 'Traceback \(most recent call last\):\n(?: .*\n)+(.+)'
    out_of_memory: '^[\w.]*MemoryError\b'
    hello: {main.py: print("hello")}

  c:
    name: C
    extensions: [.c]
    headers: [.h]
    tools: {cc: gcc}
    install: install gcc (Debian and Ubuntu call it build-essential)
    version: "{cc} --version"
    # `#if 0` is a comment too. The group keeps literals, in which // starts none.
    comments: &comments >-
      (?s)//[^\n]*|/\*.*?(?:\*/|\Z)|#[ \t]*if[ \t]+0[ \t]*(?=\n|/[/*]).*?(?:#[ \t]*e(?:l|ndif)|\Z)|("(?:\\.|[^"\\\n])*+"?|'\\?.')
    references: &include '^[ \t]*#[ \t]*include[ \t]*"([^"\n]+)"'
    # Only the group counts, so not a `main` in a string, nor a self-test under `#ifdef`.
    defines_main: &main >-
      (?s)"(?:\\.|[^"\\\n])*+"?|'\\?.'|#[ \t]*if(?:def|[ \t]+defined).*?(?:#[ \t]*e(?:l|ndif)|\Z)|(?<![\w.:>])(main)\s*+\([^()]*+\)\s*+[-{\w]
    # Searched last, so that a student's header hides none of the system's or the problem's.
    header_flag: -idirafter
    build: >-
      {cc} -std=gnu17 -O2 -pipe -DONLINE_JUDGE -I. -o .main -x c {sources} -x none -lm -pthread
      {flags}
    # Two kinds of program must fail this way, to be built the plain way. The linker warns of one
    # that needs shared libraries after all. One with its own strlen, which printf would then call,
    # clashes with the C library because that is linked first.
    static_flags: &static >-
      -static -s -Wl,--gc-sections,--fatal-warnings,-u,printf,-u,scanf,-u,puts,-u,qsort -lc
    run: "{program}/.main"
    # The leak checker needs ptrace. Without it -fsanitize=address still finds bad accesses.
    environment: &sanitizers {ASAN_OPTIONS: detect_leaks=0}
    exception: '^\.main: .*(Assertion .*)'
    hello:
      main.c: |
        #include <stdio.h>
        int main(void) { puts("hello"); return 0; }

  cpp:
    name: C++
    aliases: [c++, cxx, cc]
    extensions: [.cpp, .cc, .cxx, .c++, .C]
    headers: [.h, .hpp, .hh, .hxx, .tpp]
    tools: {cxx: g++}
    install: install g++ (Debian and Ubuntu call it build-essential, Fedora gcc-c++)
    version: "{cxx} --version"
    comments: *comments
    references: *include
    defines_main: *main
    header_flag: -idirafter
    build: >-
      {cxx} -std=gnu++20 -O2 -pipe -DONLINE_JUDGE -I. -o .main -x c++ {sources} -x none -pthread
      {flags}
    static_flags: *static
    header: bits/stdc++.h
    precompile: "{cxx} -std=gnu++20 -O2 -pipe -DONLINE_JUDGE -pthread {flags} -x c++-header -c {entry}"
    run: "{program}/.main"
    environment: *sanitizers
    exception: >-
      terminate called after throwing an instance of '(.{1,200})'(?:\n  what\(\):  (.*))?|^\.main:
      .*(Assertion .*)
    out_of_memory: '^std::bad_alloc\b'
    hello:
      main.cpp: |
        #include <cstdio>
        int main() { std::puts("hello"); }

  java:
    name: Java
    style: java
    extensions: [.java]
    tools: {java: java, javac: javac}
    install: install a JDK (Debian and Ubuntu call it default-jdk-headless)
    locate: "{java} -XshowSettings:properties -version"
    locate_pattern: 'java\.home = (.*)'
    version: "{java} -version"
    mounts: [/etc/java*, /etc/crypto-policies]
    needs_utf8: true
    defines_main: '(?s)//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*+"?|\bvoid\s+(main)\s*\('
    # Joining strings the default way costs every run the start of the JVM's method handles.
    build: >-
      {javac} -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xmx1g -J-Xss64m
      -encoding UTF-8 -proc:none -XDstringConcat=inline -d .classes {flags} {sources}
    # The old generation alone holds the whole limit, as one array may fill it.
    run: >-
      {java} -XX:+UseSerialGC -XX:-UsePerfData -Xms{heap_mib}m -Xmx{heap_mib}m -Xmn32m
      -Xss{stack_kib}k -XX:MaxJavaStackTraceDepth=32 -Dfile.encoding=UTF-8 -Djava.io.tmpdir=.
      -cp {program}/.classes {main_class}
    memory_overhead: 128MiB
    threads: 32
    exception: 'Exception in thread "[^"\n]{0,99}" (.+)'
    out_of_memory: '^java\.lang\.OutOfMemoryError(?!: unable to create)'
    hello:
      Main.java: |
        public class Main {
            public static void main(String[] args) { System.out.println("hello"); }
        }

  rust:
    name: Rust
    aliases: [rs]
    extensions: [.rs]
    tools: {rustc: rustc}
    install: install rustc, with rustup or from your distribution, and gcc to link with
    locate: "{rustc} --print sysroot"
    version: "{rustc} --version"
    needs_utf8: true
    defines_main: '\bfn\s+main\s*\('
    references: '^[ \t]*(?:pub[ \t]+)?mod[ \t]+(\w+)[ \t]*;'
    build: >-
      {rustc} --edition 2021 -C opt-level=2 -C strip=debuginfo --crate-name main -o .main
      {flags} ./{entry}
    run: "{program}/.main"
    exception: '(panicked) at .{1,300}:\n(.*)|(memory allocation of \d+ bytes failed)'
    out_of_memory: ^memory allocation of
    hello:
      main.rs: fn main() { println!("hello"); }

  javascript:
    name: JavaScript
    aliases: [js, node, nodejs]
    extensions: [.js, .mjs, .cjs]
    tools: {node: node}
    install: install Node.js (Debian and Ubuntu call it nodejs)
    locate: ["{node}", -p, "path.resolve(process.execPath, '../..')"]
    version: "{node} --version"
    references: '\b(?:require\(|from|import\(?)[ \t]*["''](\.{1,2}/[^"''\n]{1,255})["'']'
    main_guard: '\brequire\.main\b'
    build: "{node} --check ./{entry}"
    run: >-
      {node} --max-old-space-size={memory_mib} --max-semi-space-size=8 --stack-size={stack_kib}
      {flags} {program}/{entry}
    memory_overhead: 96MiB
    threads: 16
    exception: '^((?:FATAL ERROR|\w*Error)\b.*)'
    out_of_memory: heap out of memory|^RangeError. Array buffer allocation failed
    hello: {main.js: console.log("hello");}

  executable:
    name: Executable
    aliases: [binary]
    style: executable
    run: "{program}/{entry}"

  scripts:
    name: A build or run script
    style: scripts
    # Python is named so that python3 is on PATH. So are the system's cc and c++.
    tools: {python: "{judge_python}", sh: /bin/sh}
    packages: *packages
    build:
      - "{sh}"
      - -c
      - |
        if [ -f build ]; then
            # Given to its interpreter, as under Landlock no file in this folder can be executed.
            interpreter=$(sed -n '1s/^#!//p' build)
            ${interpreter:-sh} ./build >&2 || { echo "build ended with code $?" >&2; exit 1; }
        fi
        [ -f run ] || { echo "there is no file called run, and build must make one" >&2; exit 1; }
        # Only regular files are kept.
        find . -type l -exec sh -c '[ ! -f "$1" ] || { cp "$1" "$1~" && mv "$1~" "$1"; }' - {} ';'
    # Through the shell, which also takes a script that has no #! line.
    run: ["{sh}", -c, 'exec "$0" "$@"', "{program}/run"]
    environment: {PYTHONUTF8: 1, PYTHONHASHSEED: 0, PYTHONDONTWRITEBYTECODE: 1}
    exception: *traceback
