//! opt's syntax for pipelines.

/// The passes that a description names, in order, each with its `<parameters;...>`.
///
/// Every pass works on functions, so `module(...)` and `function(...)` only group.
pub(super) fn flatten(description: &str) -> Result<Vec<(&str, Vec<&str>)>, String> {
    let malformed = |cause: &str| format!("cannot read the pipeline '{description}': {cause}");
    let mut passes = Vec::new();
    let mut depth = 0usize;
    let mut rest = description.trim();
    while !rest.is_empty() {
        let name;
        (name, rest) = rest.split_at(rest.find(['<', '(', ')', ',']).unwrap_or(rest.len()));
        let mut parameters = "";
        if let Some(inside) = rest.strip_prefix('<') {
            (parameters, rest) = inside.split_once('>').ok_or_else(|| malformed("a '<' is not closed"))?;
        }
        let name = name.trim();
        if let Some(inside) = rest.strip_prefix('(') {
            if !matches!(name, "module" | "function") {
                return Err(malformed(&format!("'{name}(...)' is unknown; only module(...) and function(...) nest")));
            }
            (depth, rest) = (depth + 1, inside);
            continue;
        }
        if name.is_empty() {
            return Err(malformed("a pass's name is missing"));
        }
        passes.push((name, parameters.split(';').filter(|parameter| !parameter.is_empty()).collect()));
        while let Some(after) = rest.strip_prefix(')') {
            (depth, rest) = (depth.checked_sub(1).ok_or_else(|| malformed("a ')' closes nothing"))?, after);
        }
        if !rest.is_empty() {
            let next = rest.strip_prefix(',').filter(|next| !next.is_empty());
            rest = next.ok_or_else(|| malformed(&format!("expected a comma and a pass at '{rest}'")))?;
        }
    }
    if depth == 0 { Ok(passes) } else { Err(malformed("a '(' is not closed")) }
}

#[cfg(test)]
mod tests {
    use super::flatten;

    #[test]
    fn nesting_only_groups() {
        let passes = flatten("module(function<eager-inv>(a<x;y=1>,b)),c").unwrap();
        assert_eq!(passes, [("a", vec!["x", "y=1"]), ("b", vec![]), ("c", vec![])]);
        assert_eq!(flatten("").unwrap(), []);
    }

    #[test]
    fn malformed_descriptions_are_refused() {
        for description in ["a,", ",a", "function(a", "a)", "a<b", "loop(a)", "a<b>c", "function()"] {
            assert!(flatten(description).is_err(), "{description}");
        }
    }
}
