//! The peers at their fastest: in memory, one field, one segment, and no positions.

use tantivy::{
    Index, Searcher, Term,
    collector::TopDocs,
    doc,
    query::BooleanQuery,
    schema::{Field, IndexRecordOption, Schema, TextFieldIndexing, TextOptions},
    tokenizer::{Language, LowerCaser, SimpleTokenizer, Stemmer, StopWordFilter, TextAnalyzer},
};
use toolwright_contract::{Tool, ToolId, schema};

use crate::Result;

/// A tool's id and description, and its arguments' names and descriptions.
pub fn text(id: &ToolId, tool: &Tool) -> String {
    let mut text = format!("{id} {}", tool.description);
    for (name, field) in schema::properties(&tool.input_schema, &tool.input_schema) {
        text += &format!(" {name} {}", field["description"].as_str().unwrap_or_default());
    }
    text.replace(['_', '.'], " ")
}

/// Chinese as characters and their pairs, as we index it. tantivy would take a clause for one word
/// and find nothing; the `bm25` crate spells it in Latin letters. This work is not timed.
pub fn segmented(text: &str) -> String {
    let is_han = |c: &char| ('\u{3400}'..='\u{9fff}').contains(c);
    let following = text.chars().skip(1).map(Some).chain([None]);
    let spell = |(c, next): (char, Option<char>)| match (is_han(&c), next.filter(is_han)) {
        (true, Some(next)) => format!(" {c} {c}{next} "),
        (true, None) => format!(" {c} "),
        (false, _) => c.into(),
    };
    text.chars().zip(following).map(spell).collect()
}

pub fn bm25(texts: &[String]) -> bm25::SearchEngine<u32> {
    bm25::SearchEngineBuilder::<u32>::with_corpus(bm25::Language::English, texts).build()
}

pub struct Tantivy {
    searcher: Searcher,
    analyzer: TextAnalyzer,
    field: Field,
}

impl Tantivy {
    pub fn new(texts: &[String]) -> Result<Self> {
        let analyzer = TextAnalyzer::builder(SimpleTokenizer::default())
            .filter(LowerCaser)
            .filter(StopWordFilter::new(Language::English).ok_or("no English stop words")?)
            .filter(Stemmer::new(Language::English))
            .build();
        let indexing = TextFieldIndexing::default()
            .set_tokenizer("english")
            .set_index_option(IndexRecordOption::WithFreqs);
        let mut schema = Schema::builder();
        let field =
            schema.add_text_field("text", TextOptions::default().set_indexing_options(indexing));
        let index = Index::create_in_ram(schema.build());
        index.tokenizers().register("english", analyzer.clone());
        let mut writer = index.writer_with_num_threads(1, 200_000_000)?;
        for text in texts {
            writer.add_document(doc!(field => text.as_str()))?;
        }
        writer.commit()?;
        Ok(Self { searcher: index.reader()?.searcher(), analyzer, field })
    }

    pub fn search(&self, query: &str, limit: usize) -> Result<usize> {
        let mut terms = Vec::new();
        let mut add = |token: &tantivy::tokenizer::Token| {
            terms.push(Term::from_field_text(self.field, &token.text))
        };
        self.analyzer.clone().token_stream(query).process(&mut add);
        let query = BooleanQuery::new_multiterms_query(terms);
        Ok(self.searcher.search(&query, &TopDocs::with_limit(limit).order_by_score())?.len())
    }
}
