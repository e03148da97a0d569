//! Parses SQL in each dialect, since a call does not say which database it goes to.

use sqlparser::dialect::{Dialect, MySqlDialect, PostgreSqlDialect, SQLiteDialect};
use sqlparser::keywords::Keyword;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::{Tables, harmless, visit};

const DIALECTS: [&dyn Dialect; 3] = [&PostgreSqlDialect {}, &MySqlDialect {}, &SQLiteDialect {}];
const MOST_BYTES: usize = 1 << 20;
/// Each operator of `a OR b OR ..` deepens the tree, which is dropped by recursion.
const MOST_WORDS: usize = 5000;
/// The parser backtracks at parentheses, in time that doubles with each level.
const MOST_PARENTHESES: usize = 16;
/// Unoptimised, a level of the parser takes 100 KB or more of the stack.
const MOST_RECURSION: usize = 32;
const BEFORE_TABLE: [Keyword; 6] =
    [Keyword::FROM, Keyword::JOIN, Keyword::INTO, Keyword::UPDATE, Keyword::TABLE, Keyword::TRUNCATE];

pub(super) const UNPARSED: &str = "SQL that does not parse";
pub(super) const TOO_LARGE: &str = "SQL that is too large or too deeply nested to parse";

/// What one dialect makes of a text.
struct Reading {
    tables: Tables,
    /// Why some statement did not parse.
    failure: Option<&'static str>,
    /// How many words of [`BEFORE_TABLE`] lie outside its comments and quotes.
    clauses: usize,
}

/// The union over the dialects that parse all of `sql`. If none does, it is opaque, with the tables of the statements that parse.
pub(super) fn tables(sql: &str) -> Tables {
    if sql.len() > MOST_BYTES {
        return Tables { opaque: Some(TOO_LARGE), ..Tables::default() };
    }
    let readings = DIALECTS.into_iter().filter_map(|dialect| read(dialect, sql));
    let (mut whole, partial): (Vec<_>, Vec<_>) = readings.partition(|reading| reading.failure.is_none());
    let mut all = Tables::default();
    // To MySQL, `SELECT doc #> path FROM t` ends at the `#`. That must not stand in for Postgres failing later on.
    let clauses = |readings: &[Reading]| readings.iter().map(|reading| reading.clauses).max();
    if whole.is_empty() || clauses(&partial) > clauses(&whole) {
        all.opaque = partial.first().map_or(Some(UNPARSED), |reading| reading.failure);
        whole.extend(partial);
    }
    whole.into_iter().for_each(|reading| all.add(reading.tables));
    all
}

fn read(dialect: &dyn Dialect, sql: &str) -> Option<Reading> {
    let mut tokens = Tokenizer::new(dialect, sql).tokenize().ok()?;
    tokens.retain(|token| !matches!(token, Token::Whitespace(_)));
    let clauses = tokens.iter().filter(|token| BEFORE_TABLE.contains(&keyword(token))).count();
    let mut reading = Reading { tables: Tables::default(), failure: None, clauses };
    for statement in tokens.split(|token| *token == Token::SemiColon) {
        if let Err(why) = add_statement(dialect, statement, &mut reading.tables) {
            reading.failure.get_or_insert(why);
        }
    }
    Some(reading)
}

fn add_statement(dialect: &dyn Dialect, tokens: &[Token], tables: &mut Tables) -> Result<(), &'static str> {
    if tokens.is_empty() || is_harmless_pragma(tokens) {
        return Ok(());
    }
    if is_too_large(tokens) {
        return Err(TOO_LARGE);
    }
    let parse = |tokens: Vec<Token>| {
        let mut parser = Parser::new(dialect).with_recursion_limit(MOST_RECURSION).with_tokens(tokens);
        parser.parse_statement().ok().filter(|_| parser.peek_token_ref().token == Token::EOF)
    };
    let statement = parse(tokens.to_vec()).or_else(|| parse(with_condition(tokens)?)).ok_or(UNPARSED)?;
    visit::add(&statement, tables).ok_or(UNPARSED)
}

/// The parser misreads `INSERT .. SELECT $1, f(x) ON CONFLICT ..`, unless a `WHERE` ends the `SELECT`.
fn with_condition(tokens: &[Token]) -> Option<Vec<Token>> {
    let at = tokens
        .windows(2)
        .position(|pair| keyword(&pair[0]) == Keyword::ON && keyword(&pair[1]) == Keyword::CONFLICT)?;
    Some([&tokens[..at], &["WHERE", "TRUE"].map(Token::make_keyword), &tokens[at..]].concat())
}

/// The parser takes no bare word for a value, as in `PRAGMA journal_mode = WAL`. A value is never an expression.
fn is_harmless_pragma(tokens: &[Token]) -> bool {
    match tokens {
        [first, _, Token::Period, Token::Word(name), ..] | [first, Token::Word(name), ..] => {
            keyword(first) == Keyword::PRAGMA && harmless::is_pragma(&name.value.to_lowercase())
        }
        _ => false,
    }
}

fn is_too_large(tokens: &[Token]) -> bool {
    let (mut words, mut depth) = (0, 0usize);
    for token in tokens {
        match token {
            Token::LParen => depth += 1,
            Token::RParen => depth = depth.saturating_sub(1),
            // Rows of values make a tree wide, and not deep.
            Token::Comma | Token::Number(..) | Token::SingleQuotedString(_) | Token::Placeholder(_) => {}
            _ => words += 1,
        }
        if words > MOST_WORDS || depth > MOST_PARENTHESES {
            return true;
        }
    }
    false
}

fn keyword(token: &Token) -> Keyword {
    match token {
        Token::Word(word) => word.keyword,
        _ => Keyword::NoKeyword,
    }
}
