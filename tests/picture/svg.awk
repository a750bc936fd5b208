# Turns a terminal's lines, with their colour codes, into SVG. Each word keeps its cells, and
# blocks are drawn as rectangles, so that the picture does not depend on the reader's fonts.

function take_codes(list,    codes, count, i, code) {
    count = split(list == "" ? "0" : list, codes, ";")
    for (i = 1; i <= count; i++) {
        code = codes[i] + 0
        if (code == 0 || code == 22)
            bold = dim = 0
        is_reversed = code == 7 || (is_reversed && code != 0 && code != 27)
        if (code == 0 || code == 39)
            color = 7
        bold = bold || code == 1
        dim = dim || code == 2
        if (code >= 30 && code <= 37)
            color = code - 30
    }
}

function paint() {
    return "fill=\"" (is_reversed ? "#1b1d22" : palette[color + 1]) "\"" (dim ? " opacity=\".6\"" : "")
}

function escaped(text) {
    gsub(/&/, "\\&amp;", text)
    gsub(/</, "\\&lt;", text)
    return text
}

function put_word(word,    width) {
    width = WIDTH * length(word)
    if (word != "")
        shapes = shapes sprintf("<text x=\"%d\" y=\"%d\" textLength=\"%d\" %s%s>%s</text>", MARGIN + WIDTH * column - width, MARGIN + HEIGHT * NR - 4, width, paint(), bold ? " font-weight=\"bold\"" : "", escaped(word))
}

function draw(run,    i, character, height, word) {
    if (is_reversed && run != "")
        shapes = shapes sprintf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"#ddd\"/>", MARGIN + WIDTH * column, MARGIN + HEIGHT * (NR - 1), WIDTH * length(run), HEIGHT)
    for (i = 1; i <= length(run); i++) {
        character = substr(run, i, 1)
        height = HEIGHT * index("▁▂▃▄▅▆▇█", character) / 8
        if (height)
            shapes = shapes sprintf("<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" %s/>", MARGIN + WIDTH * column, MARGIN + HEIGHT * NR - height, WIDTH, height, paint())
        if (height || character == " ") {
            put_word(word)
            word = ""
        } else
            word = word character
        column++
    }
    put_word(word)
}

BEGIN {
    WIDTH = 8
    HEIGHT = 16
    MARGIN = 12
    split("#555 #f66 #5b7 #ec5 #6af #c8e #5cc #ddd", palette, " ")
    color = 7
}

{
    column = 0
    for (rest = $0; match(rest, /\033\[[0-9;]*m/); rest = substr(rest, RSTART + RLENGTH)) {
        draw(substr(rest, 1, RSTART - 1))
        take_codes(substr(rest, RSTART + 2, RLENGTH - 3))
    }
    draw(rest)
    shapes = shapes "\n"
}

END {
    printf "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" font-family=\"monospace\" font-size=\"13.3\" shape-rendering=\"crispEdges\">\n", 2 * MARGIN + WIDTH * columns, 2 * MARGIN + HEIGHT * NR
    printf "<rect width=\"100%%\" height=\"100%%\" fill=\"#1b1d22\"/>\n%s</svg>\n", shapes
}
