use crate::{Source, Table, read};

fn refusal(text: &str) -> String {
    let error = read(&[Source { name: "t.rules", text }]).and_then(|rules| Table::compile(&rules)).unwrap_err();
    format!("{}: {}", error.place, error.cause)
}

#[test]
fn loops_and_alternatives_multiply_forms() {
    let text = "/// S.\r\nrule r for (op, n) in ((and, 0), (or, -1)) for e in extensions: op(e(addlike(x, y)), n) => n";
    let rules = read(&[Source { name: "t.rules", text }]).unwrap();
    assert_eq!(rules[0].arms[0].forms.len(), 8);
}

#[test]
fn mistakes_are_refused_with_their_place() {
    let cases = [
        ("add(x, 0) => y", "2:22: the pattern does not bind `y`"),
        ("add(x, 0.0) => x", "2:16: no type suits this term"),
        ("add(x, C) if C < 3 => x", "2:24: say whether this is unsigned or signed: `<u` or `<s`"),
        ("and[nsw](x, y) => x", "2:13: `and` cannot be `nsw`"),
        ("eq(x, y) => eq(zext(x), 0)", "2:24: nothing decides this term's type: add `: type(x)`"),
        ("add(x, y) => x + y", "2:24: `+` computes with constants; an instruction is `add(...)`"),
        ("add(freeze(x), 0) => x", "2:13: a matched `freeze` must be `once`, since its other users rely on its choice"),
        ("a @ add(x, 0) => not(a)", "2:26: a result cannot use what it replaces"),
        ("gep(p, 0, S) => p", "2:25: `gep` is only for the built-in rules that work in place"),
        ("br(not(c), a, b) => br(c, b, a)", "2:29: `br` is only for the built-in rules that work in place"),
        ("ptradd(p, C) => member(p, C, C, C)", "2:25: `member` is only for patterns"),
        ("add(x, 0) => x\nadd(0, y) => y", "3:14: this can never fire: `r` at t.rules:2:6 always wins"),
    ];
    for (clause, expected) in cases {
        assert_eq!(refusal(&format!("/// S.\nrule r: {clause}")), format!("t.rules:{expected}"));
    }
}

#[test]
fn a_built_in_rule_and_a_users_may_beat_each_other() {
    let rule = |name| read(&[Source { name, text: &format!("/// S.\nrule {name}: add(x, 0) => x") }]).unwrap();
    let hidden = |built_in, own, disabled| Table::extend(&rule(built_in), &rule(own), disabled).unwrap().hidden;
    assert_eq!(hidden("a", "b", &[])[0].cause, "this can never fire: `a` at a:2:6 always wins");
    assert!(hidden("b", "a", &[]).is_empty());
    assert!(hidden("a", "b", &["a".to_owned()]).is_empty());
}

#[test]
fn runaway_input_is_refused() {
    assert!(refusal("def f(x) = f(add(x, x))\n/// S.\nrule r: f(x) => x").contains("too large"));
    assert!(refusal(&format!("/// S.\nrule r: {}", "not(".repeat(100_000))).contains("levels of nesting"));
    assert!(refusal("rule r: add(x, 0) => x").contains("needs a sentence"));
}
