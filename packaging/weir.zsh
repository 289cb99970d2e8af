#compdef weir

local -a flags verbs=(
    'run:compile a script and run it'
    'compile:compile a script to a file'
    'check:report its errors, and run nothing'
    'explain:print its plans and automata'
    'help:print the commands and flags'
    'version:print the version'
)

if ((CURRENT == 2)); then
    _describe command verbs
    return
fi

case $words[2] in
run)
    flags=(
        '--format=[how to print results]:format:(table csv json)'
        "--changelog[add each row's kind of change]"
        '*--option=[override or add to the WITH clause of a table]:TABLE.KEY=VALUE:'
        '--stats[print row counts, time and memory]'
        '--metrics=[serve Prometheus metrics]:port:'
        '--trace=[follow one partition of a pattern]:key:'
        '--threads=[how many threads to use]:threads:'
        '--no-cache[compile anew, and store nothing]'
    ) ;;
compile)
    flags=(
        '-o[the file to write]:output:_files'
        '--emit=[what to write]:kind:(obj shared exe llvm asm)'
        '--name=[the prefix of symbols]:prefix:'
        '--cpu=[the CPU to compile for]:CPU:(native)'
        '--header=[where to write the header]:header:_files'
        '--depfile=[where to write a rule for make]:depfile:_files'
        '*--link=[an argument for the C compiler that links]:argument:_files'
    ) ;;
explain)
    flags=(
        '--changelog-mode[add kinds of change and keys]'
        '--estimated-cost[add state, rows and cost]'
        '--dot[print the automata for Graphviz]'
    ) ;;
help | version) return 1 ;;
esac

shift words
((CURRENT--))
_arguments $flags \
    '(1)-e[the script itself]:SQL:' \
    '*--set=[as a SET statement before the script]:KEY=VALUE:' \
    '--help[print the commands and flags]' \
    '(-e)1:script:_files -g "*.sql(-.)"'
