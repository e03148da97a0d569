//! The published schemas, which every output is held to.

use std::collections::BTreeMap;
use std::path::Path;

use jsonschema::Validator;
use serde_json::Value;

use super::{Error, at, list, read};

pub struct Schemas(BTreeMap<String, Validator>);

impl Schemas {
    pub fn load(dir: &Path) -> Result<Schemas, Error> {
        let mut validators = BTreeMap::new();
        for path in list(dir)? {
            if let Some(name) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".schema.json")) {
                let schema = serde_json::from_str(&read(&path)?).map_err(at(&path))?;
                validators.insert(name.into(), jsonschema::validator_for(&schema).map_err(at(&path))?);
            }
        }
        Ok(Schemas(validators))
    }

    pub fn validate(&self, name: &str, document: &Value) -> Result<(), String> {
        let validator = self.0.get(name).ok_or_else(|| format!("there is no schema `{name}`"))?;
        validator
            .validate(document)
            .map_err(|error| format!("against the schema `{name}`, at `{}`: {error}", error.instance_path()))
    }
}
