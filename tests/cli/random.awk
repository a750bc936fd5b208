# Seeded test cases, the same under any awk: -v seed=N, and -v lines=N for input or -v pipelines=N.

function below(limit) {
    seed = seed * 16807 % 2147483647
    return seed % limit
}

function one_of(choices,    each) {
    return each[1 + below(split(choices, each, ";"))]
}

function random_line(    kind, line) {
    kind = below(20)
    if (kind == 0)
        return one_of(";  ;{\"n\":;  at trace;\303\251 \377")
    if (kind < 9)
        return sprintf("{\"k\":\"%s\", \"n\":%s,\"o\":{\"t\":%d}}", one_of("a;b;ERROR;\\u0061;"), one_of("1;1.0;-2;0.1;null;\"x\";" below(999)), 1773478800 + below(400))
    line = one_of("INFO;ERROR;error;WARN") " " one_of("1;01;2.5;n/a;" below(50) ";" below(5000)) " k=" one_of("a;b;\"c d\"") " n=" below(9)
    while (below(8) == 0)
        line = line " and more words, to carry a line over the end of a step"
    return line
}

function random_stage(    kind) {
    kind = below(10)
    if (kind < 2)
        return one_of("filter;filter;filter;filter;takewhile not;dropwhile not") " " one_of("\"ERROR\";/error|warn/i;/R \\d\\d/;$2 > 20;.n >= 1;.k == \"a\";\"k\" and len > 17;lineno % 97 == 0;\"1\" or \"b\"")
    if (kind < 4)
        return one_of("map $1;map $2;map lower;map $-1, $2;map .k;map .n as n, lineno;flatmap split(line);map template;peek lineno;parse logfmt;parse json;parse /(?<n>\\d+)/;filter \"WARN\" context=2;multiline /^[A-Z{]/;batch 3;set .z = lineno;unset .z;delay 0;throttle 1e9;distinct within=1h;debounce 1h by $1;limit 9 by $1;last 2 by $1;limit -3;sample 40 seed=1;between /WARN/, /k=a/;batch 400 within=1h | exec jobs=3 printf \"%s\\n\"")
    if (kind < 7)
        return one_of("distinct;distinct;sorted;sorted;sorted desc;distinct by $1;distinct by .k, .n;sorted by $2;sorted by .n desc, len")
    if (kind < 9)
        return one_of("limit;limit;skip;last") " " one_of("1;2;7;100;300")
    return one_of("count;count by $2;top 4;top 9 $1, .k;stats sum(.n), p90(.n), max(.n), last(.n) by .k;stats avg($2), count_distinct($2), collect($1), min($2);count by bucket(time(.o.t), 1m);histogram $2;stats percent(/ERROR/), sum($2) where $2 > 9 by $1;patterns by $1")
}

BEGIN {
    while (lines-- > 0)
        printf "%s%s", random_line(), lines == 0 ? "" : below(9) ? "\n" : "\r\n"
    while (pipelines-- > 0) {
        pipeline = random_stage()
        for (more = below(5); more > 0; more--)
            pipeline = pipeline " | " random_stage()
        print one_of("-otext;-otext;-otext;-ojson;-ocsv;--strict"), pipeline
    }
}
