import pandas as pd

from optgap.analysis.typeset import latex, markdown

TABLE = pd.DataFrame(
    {"a_b": ["[1] \\input{x} & 5% ^~$#", "*a* | <b>\n`c`"], "gap (%)": [0.123456, None]}
)


def test_latex_shows_every_sign_as_text():
    assert latex(TABLE).splitlines() == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a\_b & gap (\%) \\",
        r"\midrule",
        r"{[}1] \textbackslash{}input\{x\} \& 5\% \textasciicircum{}\textasciitilde{}\$\#"
        r" & 0.1235 \\",
        r"{*}a{*} \textbar{} \textless{}b\textgreater{} `c` &  \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


def test_markdown_shows_every_sign_as_text():
    assert markdown(TABLE).splitlines() == [
        r"| a\_b | gap (%) |",
        r"| --- | ---: |",
        r"| \[1\] \\input{x} \& 5% ^\~\$# | 0.1235 |",
        r"| \*a\* \| \<b\> \`c\` |  |",
    ]
