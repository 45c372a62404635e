//! Finds tools by what a user wants done: BM25 over their names, routes and prose, with priors. No model is needed.

mod vocabulary;

use std::collections::{HashMap, HashSet};

use rust_stemmers::{Algorithm, Stemmer};

use self::vocabulary::{Kind, STOP_WORDS, SYNONYMS, kind_of_verb};
use crate::backend::Backend;
use crate::catalogue::{Entry, Source, State};
use crate::rules::OperationRules;
use crate::table::Class;
use crate::text::{clip, pieces, words};

type Term = u32;

fn p(name: &str, default: f32) -> f32 {
    std::env::var(name).ok().and_then(|v| v.parse().ok()).unwrap_or(default)
}

struct Document {
    entry: usize,
    kind: Option<Kind>,
    /// The words of the route and of the summary, which a good query covers.
    route: Vec<Term>,
    title: Vec<Term>,
    deprecated: bool,
}

/// Stems words and numbers the stems.
struct Lexicon {
    stemmer: Stemmer,
    stop: HashSet<&'static str>,
    stems: HashMap<String, Term>,
    words: HashMap<String, Option<Term>>,
}

impl Lexicon {
    fn add(&mut self, text: &str) -> Vec<Term> {
        let Self { stemmer, stop, stems, words: known } = self;
        let term = |word| {
            *known.entry(word).or_insert_with_key(|word| {
                let next = stems.len() as Term;
                (!stop.contains(word.as_str())).then(|| *stems.entry(stemmer.stem(word).into_owned()).or_insert(next))
            })
        };
        words(text).filter_map(term).collect()
    }

    fn get(&self, word: &str) -> Option<Term> {
        self.stems.get(&*self.stemmer.stem(word)).copied().filter(|_| !self.stop.contains(word))
    }
}

pub struct Index {
    lexicon: Lexicon,
    documents: Vec<Document>,
    /// For each term: the documents that hold it, and their score for it.
    postings: Vec<Vec<(u32, f32)>>,
    /// A phrase, and one that may stand for it.
    synonyms: Vec<(Vec<Term>, Vec<Term>)>,
}

fn kind_of(entry: &Entry, method: &str, path: &str) -> Option<Kind> {
    let by_summary = words(entry.summary()).next().and_then(|verb| kind_of_verb(verb.trim_end_matches('s')).or(kind_of_verb(&verb)));
    let on_item = path.trim_end_matches('/').ends_with('}');
    if entry.class == Class::Read {
        let lists = by_summary == Some(Kind::List) || words(&entry.name).any(|word| word == "list" || word == "search");
        return Some(if lists || (by_summary != Some(Kind::Get) && !on_item) { Kind::List } else { Kind::Get });
    }
    let by_method = match method {
        "DELETE" => Some(Kind::Delete),
        "PUT" | "PATCH" => Some(Kind::Update),
        "POST" if on_item => Some(Kind::Update),
        _ => None,
    };
    by_summary.filter(|kind| !matches!(kind, Kind::Get | Kind::List)).or(by_method)
}

impl Index {
    pub fn new(entries: &[Entry], backends: &[Backend]) -> Self {
        let (stemmer, stop) = (Stemmer::create(Algorithm::English), STOP_WORDS.split_whitespace().collect());
        let mut lexicon = Lexicon { stemmer, stop, stems: HashMap::new(), words: HashMap::new() };
        let (mut documents, mut fields) = (Vec::new(), Vec::new());
        for (at, entry) in entries.iter().enumerate().filter(|(_, entry)| entry.state != State::Unselected) {
            let (method, path, prose, params, rules) = match &entry.source {
                Source::Api(_, table) => (table.method, table.path, table.description, table.params, table.rules),
                Source::Own(tool, _) => ("", "", tool.description.as_str(), &[][..], "{}"),
            };
            let rules: OperationRules = serde_json::from_str(rules).unwrap_or_default();
            let literal = pieces(path).map(|(literal, _)| literal).collect::<Vec<_>>().join(" ");
            let is_version = |word: &String| word == "api" || word.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
            let route = distinct(lexicon.add(&words(&literal).filter(|word| !is_version(word)).collect::<Vec<_>>().join(" ")));
            let title = lexicon.add(entry.summary());
            let arguments = params.iter().map(|param| param.name).collect::<Vec<_>>().join(" ");
            let name = distinct(lexicon.add(&entry.name));
            let keywords = lexicon.add(&rules.keywords.join(" "));
            fields.push([title.clone(), route.clone(), name, lexicon.add(&clip(prose, 400)), lexicon.add(&arguments), keywords]);
            documents.push(Document { entry: at, kind: kind_of(entry, method, path), route, title: distinct(title), deprecated: rules.deprecated });
        }
        let mut synonyms = Vec::new();
        for line in SYNONYMS.lines() {
            let (said, meant) = line.split_once('>').unwrap_or((line, line));
            let [said, meant] = [said, meant].map(|side| side.split([',', '=']).map(|phrase| lexicon.add(phrase)).collect::<Vec<_>>());
            synonyms.extend(said.iter().flat_map(|said| meant.iter().map(move |meant| (said.clone(), meant.clone()))));
        }
        for (said, meant) in backends.iter().flat_map(|backend| &backend.rules.synonyms) {
            synonyms.extend(meant.iter().map(|meant| (lexicon.add(said), lexicon.add(meant))));
        }
        synonyms.retain(|(said, meant)| said != meant && !said.is_empty());
        Self { postings: postings(&fields, lexicon.stems.len()), lexicon, documents, synonyms }
    }

    /// The entries that match, the best first.
    pub fn search(&self, query: &str) -> Vec<(usize, f32)> {
        let query = clip(query, 2000);
        // What stands in quotes is a value, such as a title, and says little about the tool.
        let said: Vec<_> = query.split('"').enumerate().flat_map(|(at, part)| words(part).map(move |word| (word, at % 2 == 1))).collect();
        let verb = said.iter().take(4).find_map(|(word, _)| kind_of_verb(word));
        let mut terms: Vec<(Term, f32)> = Vec::new();
        for (place, (word, quoted)) in said.iter().enumerate() {
            let weight = if *quoted { p("QUOTED", 0.3) } else { 1.0 } / (1.0 + p("DECAY", 0.03) * place as f32);
            terms.extend(self.lexicon.get(word).map(|term| (term, weight)));
        }
        let (mut scores, mut covered) = (vec![0.0_f32; self.documents.len()], HashMap::new());
        let (mut seen, mut best, mut sum) = (HashSet::new(), scores.clone(), scores.clone());
        for (at, &(term, weight)) in terms.iter().enumerate().filter(|(_, (term, _))| seen.insert(*term)) {
            let says = |phrase: &[Term]| phrase.iter().copied().eq(terms[at..].iter().take(phrase.len()).map(|(term, _)| *term));
            let others = self.synonyms.iter().filter(|(said, _)| says(said)).map(|(_, meant)| (&meant[..], p("SYN", 0.7)));
            let own = [term];
            best.fill(0.0);
            for (phrase, likeness) in [(&own[..], 1.0)].into_iter().chain(others) {
                sum.fill(0.0);
                for term in phrase {
                    let known: &mut f32 = covered.entry(*term).or_default();
                    *known = known.max(likeness * weight.sqrt());
                    self.postings[*term as usize].iter().for_each(|&(document, score)| sum[document as usize] += score);
                }
                let share = likeness / (phrase.len() as f32).sqrt();
                best.iter_mut().zip(&sum).for_each(|(best, sum)| *best = best.max(sum * share));
            }
            scores.iter_mut().zip(&best).for_each(|(score, best)| *score += best * weight);
        }
        let coverage = |terms: &[Term]| terms.iter().filter_map(|term| covered.get(term)).sum::<f32>() / terms.len().max(1) as f32;
        let (wr, wt, same, near, far, dep) = (p("ROUTE", 0.6), p("TITLE", 0.4), p("SAME", 1.3), p("NEAR", 1.15), p("FAR", 0.7), p("DEP", 0.8));
        let ranked = self.documents.iter().zip(scores).filter(|(_, score)| *score > 0.0).map(|(document, score)| {
            let reads = |kind| matches!(kind, Some(Kind::Get | Kind::List));
            let agreement = match verb {
                None => 1.0,
                _ if verb == document.kind => same,
                _ if reads(verb) && reads(document.kind) => near,
                _ if reads(verb) != reads(document.kind) => far,
                _ => 1.0,
            };
            let fit = 1.0 + wr * coverage(&document.route) + wt * coverage(&document.title);
            (document.entry, score * agreement * fit * if document.deprecated { dep } else { 1.0 })
        });
        let mut ranked: Vec<_> = ranked.collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }
}

fn distinct(mut terms: Vec<Term>) -> Vec<Term> {
    terms.sort_unstable();
    terms.dedup();
    terms
}

/// BM25F. The fields are the summary, the route, the name, the description, the parameters and the keywords.
fn postings(documents: &[[Vec<Term>; 6]], terms: usize) -> Vec<Vec<(u32, f32)>> {
    let weights = [p("WS", 2.0), p("WP", 1.5), p("WN", 1.0), p("WD", 0.4), p("WA", 0.3), 2.0];
    let (k, b) = (p("K", 1.5), p("B", 0.6));
    let usual: [f32; 6] = std::array::from_fn(|field| {
        let lengths = documents.iter().map(|fields| fields[field].len()).filter(|&length| length > 0);
        lengths.clone().sum::<usize>() as f32 / lengths.count().max(1) as f32
    });
    let mut postings = vec![Vec::<(u32, f32)>::new(); terms];
    for (document, fields) in (0..).zip(documents) {
        for (field, terms) in fields.iter().enumerate() {
            let weight = weights[field] / (1.0 - b + b * terms.len() as f32 / usual[field]);
            for &term in terms {
                match postings[term as usize].last_mut() {
                    Some((last, frequency)) if *last == document => *frequency += weight,
                    _ => postings[term as usize].push((document, weight)),
                }
            }
        }
    }
    for holders in &mut postings {
        let rarity = (1.0 + (documents.len() as f32 - holders.len() as f32 + 0.5) / (holders.len() as f32 + 0.5)).ln();
        holders.iter_mut().for_each(|(_, score)| *score = rarity * *score / (k + *score));
    }
    postings
}
