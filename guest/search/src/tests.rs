use proptest::test_runner::{Config, RngSeed};

use super::*;

struct Corpus(Index, Scope);

/// Each document is a block of its own, so postings span blocks.
fn corpus(texts: &[&str]) -> Corpus {
    let (mut index, mut scope) = (Index::default(), Scope::default());
    for text in texts {
        index.add(text.to_string());
        index.seal();
    }
    (0..index.len()).for_each(|doc| scope.add(&index, doc, 1.0));
    Corpus(index, scope)
}

impl Corpus {
    fn lines(&self, hits: Vec<Hit>) -> Vec<&str> {
        hits.into_iter()
            .map(|hit| &self.0.text(hit.doc)[hit.line])
            .collect()
    }

    fn ranked(&self, query: &str) -> Vec<&str> {
        self.lines(rank(&self.0, &self.1, query, 30, 1000).hits)
    }

    fn matching(&self, mut pattern: Pattern) -> Vec<&str> {
        let mut hits = Vec::new();
        self.1
            .docs
            .iter()
            .for_each(|&doc| pattern.search(&self.0, doc, &mut hits, 1000));
        self.lines(hits)
    }
}

#[test]
fn all_words_come_first_in_any_order() {
    let long = format!(
        "{}\nthe socket was refused",
        "filler text here\n".repeat(200)
    );
    let corpus = corpus(&["refused refused refused", &long, "socket"]);
    assert_eq!(corpus.ranked("refused socket")[0], "the socket was refused");
    assert_eq!(corpus.ranked("refused socket").len(), 3);
}

#[test]
fn rare_words_weigh_more() {
    let corpus = corpus(&["error here", "error there", "error again", "code E0425"]);
    assert_eq!(corpus.ranked("error E0425")[0], "code E0425");
}

#[test]
fn plain_words_take_prefixes_and_typos_and_the_exact_word_wins() {
    let corpus = corpus(&["connection closed", "connect now", "the migration ran"]);
    assert_eq!(
        corpus.ranked("connect"),
        ["connect now", "connection closed"]
    );
    assert_eq!(corpus.ranked("migartion"), ["the migration ran"]);
}

#[test]
fn codes_and_paths_take_neither() {
    let corpus = corpus(&[
        "error E0426 ERR_CONN_REFUSED ENOENT TS23456",
        "in src/auth/tokens.ts",
        "fooBar12",
    ]);
    for query in [
        "E0425",
        "ERR_CONN_RESET",
        "ENOEN",
        "TS2345",
        "src/auth/token.ts",
        "fooBar1",
    ] {
        assert_eq!(corpus.ranked(query), [""; 0], "{query}");
    }
}

#[test]
fn identifiers_and_paths_match_whole_and_by_parts() {
    let corpus = corpus(&[
        "x\ncall parseSkillBlock(text)",
        "open src/auth/token.ts now",
        "ts token\nauth src",
    ]);
    for query in [
        "parseSkillBlock",
        "parseskillblock",
        "SkillBlock",
        "skill",
        "parse_skill",
    ] {
        assert_eq!(
            corpus.ranked(query),
            ["call parseSkillBlock(text)"],
            "{query}"
        );
    }
    for query in ["src/auth/token.ts", "Auth/Token.ts", "(token.ts)"] {
        assert_eq!(
            corpus.ranked(query),
            ["open src/auth/token.ts now"],
            "{query}"
        );
    }
}

#[test]
fn any_script_is_found() {
    let lines = [
        "错误：数据库连接失败了",
        "ОШИБКА подключения",
        "ไม่พบไฟล์ที่ระบุ",
        "ファイルが見つかりません",
        "파일을 찾을 수",
        "ΟΔΟΣ",
        "त्रुटि हुई।",
    ];
    let corpus = corpus(&lines);
    for (query, line) in [
        "连接失败",
        "ошибка",
        "ไฟล์",
        "ファイル",
        "파일",
        "οδος",
        "त्रुटि",
    ]
    .into_iter()
    .zip(lines)
    {
        assert_eq!(corpus.ranked(query), [line]);
        assert_eq!(corpus.matching(Pattern::exact(query)), [line]);
        assert_eq!(corpus.matching(Pattern::regex(query).unwrap()), [line]);
    }
    assert_eq!(corpus.ranked("库"), [lines[0]]);
}

#[test]
fn a_regex_stays_on_its_line() {
    let corpus = corpus(&["foo\nbar\r\nFOO  BAR\nfoo bar"]);
    assert_eq!(
        corpus.matching(Pattern::regex(r"foo\s+bar").unwrap()),
        ["FOO  BAR", "foo bar"]
    );
    assert_eq!(corpus.matching(Pattern::regex("^bar$").unwrap()), ["bar\r"]);
}

#[test]
fn a_pathological_regex_is_linear_or_refused() {
    let text = format!("{}!", "a".repeat(200_000));
    assert!(
        corpus(&[&text])
            .matching(Pattern::regex("^(a+)+$").unwrap())
            .is_empty()
    );
    assert!(Pattern::regex(r"((\w{100}){100}){100}").is_err());
}

proptest::proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    /// Our rewriting against the regex library's own case-blind matching.
    #[test]
    fn any_pattern_agrees_with_the_plain_engine(
        source in r"([aBkéЖ中 .|*+?^$]|\\[dws]|\[a-c\]|\[\^a\]|\(ab\|K\)|\(a\|\)){1,5}",
        text in "[aAbBKcÉéж中1 _\n→]{1,89}",
    ) {
        let corpus = corpus(&[&text]);
        corpus.ranked(&source);
        if let Ok(pattern) = Pattern::regex(&source) {
            let plain = regex_automata::meta::Regex::new(&format!("(?i:{source})")).unwrap();
            let lines = text.split_terminator('\n');
            let expected: Vec<&str> = lines.filter(|line| plain.is_match(line)).collect();
            assert_eq!(corpus.matching(pattern), expected);
        }
    }
}
