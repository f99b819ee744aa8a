//! A BERT encoder. A framework that runs any model takes minutes to build, and this is all of one
//! that sentence embeddings need.

use std::{fs, path::Path, sync::Arc};

use ndarray::{Array1, Array2, ArrayView2, Axis};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;
use tokenizers::{EncodeOptions, Tokenizer};
use toolwright::{BoxError, async_trait, meaning::Embedder};
use toolwright_contract::{fingerprint, names};

pub const CONFIG: &str = "config.json";
pub const POOLING: &str = "1_Pooling/config.json";
pub const TOKENIZER: &str = "tokenizer.json";
pub const WEIGHTS: &str = "model.safetensors";
const MOST_TOKENS: usize = 128;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    hidden_act: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: usize,
    layer_norm_eps: f32,
}

/// Weights and a bias. Those of a norm are one row.
struct Affine(Array2<f32>, Array1<f32>);

struct Block {
    attention: [Affine; 3],
    mixing: [Affine; 2],
    widening: Affine,
    narrowing: [Affine; 2],
}

struct Bert {
    config: Config,
    tokenizer: Tokenizer,
    /// Of words, of positions, and of the first kind of sentence.
    tables: [Array2<f32>; 3],
    norm: Affine,
    blocks: Vec<Block>,
    /// The first token stands for the text, and not the mean of all.
    pools_first: bool,
    /// The token that stands for whatever the vocabulary lacks.
    unknown: Option<u64>,
}

pub struct Local {
    bert: Arc<Bert>,
    /// Changes when the weights do.
    pub identity: String,
}

struct Weights<'a>(SafeTensors<'a>);

impl Weights<'_> {
    fn matrix(&self, name: &str, columns: usize) -> Result<Array2<f32>, BoxError> {
        let tensor = self.0.tensor(name).or_else(|_| self.0.tensor(&format!("bert.{name}")));
        let tensor = tensor
            .ok()
            .filter(|it| it.dtype() == Dtype::F32)
            .ok_or(format!("it has no 32-bit `{name}`"))?;
        let values: Vec<_> =
            tensor.data().as_chunks().0.iter().map(|it| f32::from_le_bytes(*it)).collect();
        Ok(Array2::from_shape_vec((values.len() / columns.max(1), columns), values)?)
    }

    fn affine(&self, name: &str, (rows, columns): (usize, usize)) -> Result<Affine, BoxError> {
        let (weight, bias) = (
            self.matrix(&format!("{name}.weight"), columns)?,
            self.matrix(&format!("{name}.bias"), 1)?,
        );
        if weight.nrows() != rows || bias.len() != if rows == 1 { columns } else { rows } {
            return Err(format!("`{name}` does not have the size that its config says").into());
        }
        Ok(Affine(weight, bias.column(0).to_owned()))
    }
}

impl Local {
    pub fn load(folder: &Path) -> Result<Self, BoxError> {
        let read =
            |file: &str| fs::read(folder.join(file)).map_err(|cause| format!("{file}: {cause}"));
        let config: Config =
            serde_json::from_slice(&read(CONFIG)?).map_err(|it| format!("{CONFIG}: {it}"))?;
        let (size, wide) = (config.hidden_size, config.intermediate_size);
        if config.model_type != "bert"
            || !config.hidden_act.starts_with("gelu")
            || size.checked_rem(config.num_attention_heads) != Some(0)
        {
            return Err(format!("it is of the type `{}`", config.model_type).into());
        }
        let bytes = read(WEIGHTS)?;
        let weights = Weights(SafeTensors::deserialize(&bytes)?);
        let block = |at| -> Result<_, BoxError> {
            let part =
                |name: &str, shape| weights.affine(&format!("encoder.layer.{at}.{name}"), shape);
            let head = |name| part(&format!("attention.self.{name}"), (size, size));
            Ok(Block {
                attention: [head("query")?, head("key")?, head("value")?],
                mixing: [
                    part("attention.output.dense", (size, size))?,
                    part("attention.output.LayerNorm", (1, size))?,
                ],
                widening: part("intermediate.dense", (wide, size))?,
                narrowing: [
                    part("output.dense", (size, wide))?,
                    part("output.LayerNorm", (1, size))?,
                ],
            })
        };
        let table = |name| weights.matrix(&format!("embeddings.{name}_embeddings.weight"), size);
        let pooling: serde_json::Value =
            serde_json::from_slice(&read(POOLING).unwrap_or_default()).unwrap_or_default();
        let mut words: serde_json::Value = serde_json::from_slice(&read(TOKENIZER)?)?;
        words
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.extend(["padding", "truncation"].map(|key| (key.into(), ().into()))));
        let model = &words["model"];
        let unknown =
            model["unk_token"].as_str().map_or(&model["unk_id"], |it| &model["vocab"][it]);
        let bert = Bert {
            unknown: unknown.as_u64(),
            tokenizer: tokenizers::from_str(&words.to_string())?,
            tables: [table("word")?, table("position")?, table("token_type")?],
            norm: weights.affine("embeddings.LayerNorm", (1, size))?,
            blocks: (0..config.num_hidden_layers).map(block).collect::<Result<_, _>>()?,
            pools_first: pooling["pooling_mode_cls_token"] == true,
            config,
        };
        let sample: Vec<_> = bytes.iter().step_by(bytes.len() / 4096 + 1).copied().collect();
        let identity = format!(
            "{} {} {}",
            bytes.len(),
            names::hash(&fingerprint::hex(&sample)),
            bert.pools_first
        );
        Ok(Self { bert: bert.into(), identity })
    }
}

impl Affine {
    fn of(&self, rows: &Array2<f32>) -> Array2<f32> {
        rows.dot(&self.0.t()) + &self.1
    }

    fn norm(&self, mut rows: Array2<f32>, epsilon: f32) -> Array2<f32> {
        for mut row in rows.rows_mut() {
            row -= row.mean().unwrap_or_default();
            row /= (row.dot(&row) / row.len() as f32 + epsilon).sqrt();
        }
        rows * &self.0 + &self.1
    }
}

/// By the usual approximation with `tanh`, written as the logistic function that it equals.
fn gelu(x: f32) -> f32 {
    x / (1.0 + (-1.595_769 * (x + 0.044_715 * x * x * x)).exp())
}

fn attend([queries, keys, values]: [ArrayView2<f32>; 3]) -> Array2<f32> {
    let mut weights = queries.dot(&keys.t()) / (queries.ncols() as f32).sqrt();
    for mut row in weights.rows_mut() {
        let most = row.fold(f32::MIN, |most, it| most.max(*it));
        row.mapv_inplace(|it| (it - most).exp());
        row /= row.sum();
    }
    weights.dot(&values)
}

impl Bert {
    /// All texts go through as one matrix, so that the weights are read once.
    fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>, BoxError> {
        let ([words, positions, kinds], size) = (&self.tables, self.config.hidden_size);
        let (mut rows, mut spans, mut readable) =
            (Array2::zeros((0, size)), Vec::new(), Vec::new());
        for text in texts {
            let encoded = self.tokenizer.encode(text.as_str(), &EncodeOptions::default()).wait()?;
            let mut ids: Vec<_> =
                encoded.iter().flat_map(|it| it.ids()).map(|id| *id as usize).collect();
            let most = MOST_TOKENS.min(positions.nrows());
            if ids.is_empty()
                || most < 2
                || kinds.is_empty()
                || ids.iter().any(|id| *id >= words.nrows())
            {
                return Err("its tokenizer does not fit its weights".into());
            }
            // The last token marks the end, and stays.
            ids.drain((most - 1).min(ids.len() - 1)..ids.len() - 1);
            spans.push(rows.nrows()..rows.nrows() + ids.len());
            let unknown = ids.iter().filter(|id| Some(**id as u64) == self.unknown).count();
            readable.push(4 * unknown < ids.len());
            let embedded = words.select(Axis(0), &ids)
                + positions.slice_axis(Axis(0), (..ids.len()).into())
                + kinds.row(0);
            rows.append(Axis(0), embedded.view())?;
        }
        let (epsilon, width) = (self.config.layer_norm_eps, size / self.config.num_attention_heads);
        rows = self.norm.norm(rows, epsilon);
        for Block { attention, mixing, widening, narrowing } in &self.blocks {
            let (parts, mut attended) =
                (attention.each_ref().map(|it| it.of(&rows)), Array2::zeros(rows.dim()));
            for (span, head) in
                spans.iter().flat_map(|span| (0..size).step_by(width).map(move |head| (span, head)))
            {
                let place = |it: ndarray::AxisDescription| {
                    if it.axis == Axis(0) { span.clone() } else { head..head + width }.into()
                };
                let mixed = attend(parts.each_ref().map(|it| it.slice_each_axis(place)));
                attended.slice_each_axis_mut(place).assign(&mixed);
            }
            rows = mixing[1].norm(mixing[0].of(&attended) + &rows, epsilon);
            rows = narrowing[1]
                .norm(narrowing[0].of(&widening.of(&rows).mapv_into(gelu)) + &rows, epsilon);
        }
        let pooled = |span: std::ops::Range<usize>| {
            let end = if self.pools_first { span.start + 1 } else { span.end };
            rows.slice_axis(Axis(0), (span.start..end).into()).sum_axis(Axis(0)).to_vec()
        };
        // Texts that the model cannot read would all seem alike, so they get no meaning.
        let vector = |(span, is_readable)| if is_readable { pooled(span) } else { vec![0.0; size] };
        Ok(spans.into_iter().zip(readable).map(vector).collect())
    }
}

#[async_trait]
impl Embedder for Local {
    async fn tools(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>, BoxError> {
        let (bert, texts) =
            (self.bert.clone(), Vec::from_iter(texts.iter().map(|it| it.to_string())));
        tokio::task::spawn_blocking(move || bert.embed(&texts)).await?
    }
}
