//! Keeps a schema from taking the stack, or time out of all proportion, by way of `$ref`.

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;

use crate::base::json::weight;

const MAX_OBJECTS: usize = 10_000;
const MAX_REFERENCES: usize = 1000;
/// A walk of a schema that gets this deep is going round in a circle.
const MAX_WALK_DEPTH: usize = 400;
const FRAME: usize = if cfg!(debug_assertions) { 4 << 10 } else { 1 << 10 };

/// What bounds the validator's recursion. A `$ref` may point anywhere, so data counts too.
#[derive(Debug, Default)]
pub(super) struct Size {
    objects: usize,
    references: usize,
}

impl Size {
    pub fn of(schema: &Json) -> Result<Self, String> {
        let (mut size, mut pending) = (Self::default(), vec![schema]);
        while let Some(value) = pending.pop() {
            size.objects += usize::from(value.is_object());
            size.references += usize::from(value.get("$ref").is_some());
            pending.extend(members(value));
        }
        if size.objects > MAX_OBJECTS || size.references > MAX_REFERENCES {
            return Err(format!(
                "the schema has more than {MAX_OBJECTS} objects or {MAX_REFERENCES} `$ref`s: split it"
            ));
        }
        Ok(size)
    }

    pub fn compiling<T>(&self, compile: impl FnOnce() -> T) -> T {
        with_frames(16 * self.objects, compile)
    }

    /// With references, the validator can go through all of the schema again at each level of the value.
    pub fn validating<T>(&self, value: &Json, validate: impl FnOnce() -> T) -> T {
        with_frames(self.objects * if self.references > 0 { depth(value) } else { 1 }, validate)
    }
}

fn with_frames<T>(frames: usize, work: impl FnOnce() -> T) -> T {
    let stack = (64 + frames) * FRAME;
    stacker::maybe_grow(stack, stack, work)
}

fn members(value: &Json) -> impl Iterator<Item = &Json> {
    value.as_array().into_iter().flatten().chain(value.as_object().into_iter().flat_map(|object| object.values()))
}

fn depth(value: &Json) -> usize {
    1 + members(value).map(depth).max().unwrap_or_default()
}

/// How much work on a value is in proportion to it.
pub(super) fn allowance(value: &Json) -> usize {
    (1 << 19) + 64 * weight(value)
}

/// What the `$ref` of `schema` points to, if it is a JSON pointer.
pub(super) fn target<'a>(root: &'a Json, schema: &Json) -> Option<&'a Json> {
    root.pointer(&percent_decode_str(schema["$ref"].as_str()?.strip_prefix('#')?).decode_utf8_lossy())
}

/// The validator remembers its verdicts, but it lists a violation once for every way that leads to it.
pub(super) fn can_list_violations(root: &Json, value: &Json) -> bool {
    let mut walk = Walk { root, steps_left: allowance(value) };
    with_frames(MAX_WALK_DEPTH, || walk.visit(root, value, 0)).is_some()
}

/// Takes every branch that the validator could take.
struct Walk<'a> {
    root: &'a Json,
    steps_left: usize,
}

impl Walk<'_> {
    fn visit(&mut self, schema: &Json, value: &Json, depth: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(1).filter(|_| depth < MAX_WALK_DEPTH)?;
        let root = self.root;
        for (keyword, inner) in schema.as_object().into_iter().flatten() {
            let mut visit = |schema, value| self.visit(schema, value, depth + 1);
            match keyword.as_str() {
                "$ref" => visit(target(root, schema)?, value)?,
                // References below it would point elsewhere than this walk takes them to.
                "$id" if !std::ptr::eq(schema, root) && !inner.as_str()?.starts_with('#') => return None,
                "allOf" | "anyOf" | "oneOf" | "dependencies" => members(inner).try_for_each(|one| visit(one, value))?,
                "then" | "else" => visit(inner, value)?,
                "propertyNames" => members(value).try_for_each(|_| visit(inner, &Json::Null))?,
                "properties" => {
                    let mut given = value.as_object().into_iter().flatten();
                    given.try_for_each(|(name, member)| visit(&inner[name], member))?;
                }
                "patternProperties" => {
                    members(inner).try_for_each(|one| members(value).try_for_each(|member| visit(one, member)))?;
                }
                "items" if inner.is_array() => {
                    members(inner).zip(members(value)).try_for_each(|(one, item)| visit(one, item))?;
                }
                "items" | "additionalItems" | "additionalProperties" => {
                    members(value).try_for_each(|member| visit(inner, member))?;
                }
                // Each violation of these holds a copy.
                "enum" | "const" | "not" | "required" => {
                    self.steps_left = self.steps_left.checked_sub(weight(inner) / 16)?;
                }
                _ => {}
            }
        }
        Some(())
    }
}
