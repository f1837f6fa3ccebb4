//! opt's syntax for pipelines.

use truefold_transform::Parameters;

/// How deep groups may nest.
const MAX_DEPTH: usize = 64;

/// `name<parameter;...>(nested,...)`, of which only the name is needed.
#[derive(Debug, PartialEq)]
pub(crate) struct Element<'a> {
    pub name: &'a str,
    pub parameters: Parameters<'a>,
    pub nested: Option<Vec<Element<'a>>>,
}

/// The elements that a description lists.
pub(crate) fn parse(description: &str) -> Result<Vec<Element<'_>>, String> {
    let mut rest = description.trim();
    let elements = if rest.is_empty() { Ok(Vec::new()) } else { list(&mut rest, 0) };
    let elements = elements.and_then(|elements| match rest.chars().next() {
        None => Ok(elements),
        Some(')') => Err("a ')' closes nothing".into()),
        Some(_) => Err(format!("expected a comma and a pass at '{rest}'")),
    });
    elements.map_err(|cause| format!("cannot read the pipeline '{description}': {cause}"))
}

fn list<'a>(rest: &mut &'a str, depth: usize) -> Result<Vec<Element<'a>>, String> {
    let mut elements = vec![element(rest, depth)?];
    while let Some(next) = rest.strip_prefix(',') {
        *rest = next;
        elements.push(element(rest, depth)?);
    }
    Ok(elements)
}

fn element<'a>(rest: &mut &'a str, depth: usize) -> Result<Element<'a>, String> {
    let (name, mut parameters, mut nested);
    (name, *rest) = rest.split_at(rest.find(['<', '(', ')', ',']).unwrap_or(rest.len()));
    (parameters, nested) = ("", None);
    if name.trim().is_empty() {
        return Err("a pass's name is missing".into());
    }
    if let Some(inside) = rest.strip_prefix('<') {
        (parameters, *rest) = inside.split_once('>').ok_or("a '<' is not closed")?;
    }
    if let Some(inside) = rest.strip_prefix('(') {
        *rest = inside;
        nested = Some(if depth < MAX_DEPTH {
            list(rest, depth + 1)?
        } else {
            Err(format!("groups nest more than {MAX_DEPTH} deep"))?
        });
        *rest = rest.strip_prefix(')').ok_or("a '(' is not closed")?;
    }
    let parameters = Parameters(parameters.split(';').filter(|parameter| !parameter.is_empty()).collect());
    Ok(Element { name: name.trim(), parameters, nested })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_nest() {
        let pass =
            |name, parameters: &[_], nested| Element { name, parameters: Parameters(parameters.to_vec()), nested };
        let inner = vec![pass("a", &["x", "y=1"], None), pass("b", &[], None)];
        let expected =
            [pass("module", &[], Some(vec![pass("function", &["eager-inv"], Some(inner))])), pass("c", &[], None)];
        assert_eq!(parse("module(function<eager-inv>(a<x;y=1>,b)),c").unwrap(), expected);
        assert_eq!(parse("").unwrap(), []);
    }

    #[test]
    fn malformed_descriptions_are_refused() {
        for description in ["a,", ",a", "function(a", "a)", "a<b", "a<b>c", "function()", &"f(".repeat(100_000)] {
            assert!(parse(description).is_err(), "{description}");
        }
    }
}
