//! Compiles the rules that change an instruction where it stands to Rust, as they fire too often to be interpreted.
//!
//! ```text
//! or[f](x, y) if !f.disjoint && disjoint(x, y) => or[disjoint](x, y)
//!
//! let (i0, [v1, v2]) = instruction(ed, v0, Opcode::Or)?;
//! require(ed.flags(i0).contains(DISJOINT) ^ true)?;
//! require(truth(ed, facts, i0, Word::Disjoint, [v1, v2], [0; 2]) == Some(true))?;
//! ed.set_flags(i0, DISJOINT);
//! ```
//!
//! For node 1 of a form, `v1` is its value, `i1` its instruction and `c1` its number; `t1` is the lane type of type
//! variable 1. Operands match only in the order written. What this cannot compile stops the build.

use truefold_ir::{Flags, Opcode, Predicate};
use truefold_rules::{
    Classes, FlagTerm, Form, Id, Kind, LaneType, Literal, Operator, OperatorKind, Rule, WidthRelation, Word,
};

type Code = Result<String, String>;

/// A module for each rule, with its `ABOUT` and its `run`, and the `NAMES` of all.
pub fn compile(rules: &[Rule]) -> Code {
    let names: Vec<_> = rules.iter().map(|rule| &rule.name).collect();
    let mut text = format!("pub const NAMES: &[&str] = &{names:?};\n");
    for Rule { name, about, arms, .. } in rules {
        let (mut functions, mut calls) = (String::new(), String::from("None"));
        for (index, (arm, form)) in arms.iter().flat_map(|arm| arm.forms.iter().map(move |it| (arm, it))).enumerate() {
            let body = Compiler { form }.body().map_err(|what| format!("{}: {what} in a rule in place", arm.place))?;
            functions += &format!(
                "#[inline(always)]\nfn form{index}(ed: &mut Editor<'_>, facts: &mut Facts, v0: Value) -> Option<Rewrite> {{\n\
                 let ctx = ed.ctx;\n{body}Some(Rewrite::Done)\n}}\n"
            );
            calls += &format!(".or_else(|| form{index}(cx.ed, &mut cx.facts, root.into()))");
        }
        text += &format!(
            "pub mod {name} {{\nuse super::*;\npub const ABOUT: &str = {about:?};\n{functions}\
             pub fn run(cx: &mut Combiner<'_, '_>, root: Inst) -> Option<Rewrite> {{\n{calls}\n}}\n}}\n"
        );
    }
    Ok(text)
}

fn flags(bits: u16) -> String {
    format!("Flags::from_bits_retain({bits})")
}

struct Compiler<'f> {
    form: &'f Form,
}

impl Compiler<'_> {
    fn body(&self) -> Code {
        let form = self.form;
        let mut sizes = String::new();
        let mut text = self.pattern(0, &mut sizes)?;
        // Flags turn most instructions down, and cost the least to look at.
        let (quick, others): (Vec<Id>, Vec<Id>) = form.conditions.iter().partition(|&&it| self.reads_only_flags(it));
        text += &(self.conditions(&quick)? + &sizes + &self.types()?);
        for id in (form.matched..form.nodes.len()).filter(|&id| !form.nodes[id].name.is_empty()) {
            text += &format!("let c{id} = {};\n", self.computed(id as Id)?);
        }
        text += &self.conditions(&others)?;
        // Nothing is changed until all has been asked and computed.
        let mut changes = String::new();
        text += &self.amend(0, form.result, &mut changes)?;
        Ok(text + &changes)
    }

    fn conditions(&self, conditions: &[Id]) -> Code {
        conditions.iter().map(|&condition| Ok(format!("require({})?;\n", self.constant(condition)?))).collect()
    }

    fn reads_only_flags(&self, id: Id) -> bool {
        let node = self.form.node(id);
        let is_flags = match node.kind {
            Kind::HasFlags(_) | Kind::Literal(_) => true,
            Kind::Apply { .. } => node.args.iter().all(|&arg| self.reads_only_flags(arg)),
            _ => false,
        };
        is_flags && self.is_truth(id) && node.name.is_empty()
    }

    fn unsupported<T>(&self, id: Id) -> Result<T, String> {
        Err(format!("`{}` is not supported", self.form.spell(id)))
    }

    /// Matches a node and those below it. What reads the data layout goes to `layout`.
    fn pattern(&self, id: Id, layout: &mut String) -> Code {
        use Opcode::*;
        let node = self.form.node(id);
        let (op, required, once) = match node.kind {
            Kind::Value => return Ok(String::new()),
            Kind::Constant { .. } => return Ok(format!("let c{id} = ctx.as_int(v{id})?;\n")),
            Kind::Match { op, flags, once, .. } => (op, flags, once),
            _ => return self.unsupported(id),
        };
        let (operands, sizes) = node.args.split_at(if op.reads_layout() { 2 } else { node.args.len() });
        let users =
            |arg| self.form.nodes[..self.form.matched].iter().flat_map(|it| &it.args).filter(move |&it| it == arg);
        let is_number = |&arg: &Id| matches!(self.form.node(arg).kind, Kind::Constant { .. });
        if node.args.iter().any(|arg| users(arg).count() > 1) || !sizes.iter().all(is_number) {
            return self.unsupported(id);
        }
        let matcher = match op.kind() {
            OperatorKind::Opcode(opcode) if opcode.is_int_binary() || matches!(opcode, Trunc | ZExt | UIToFP | Br) => {
                format!("instruction(ed, v{id}, Opcode::{opcode:?})")
            }
            OperatorKind::Compare(how) if how.is_int() => format!("compare(ed, v{id}, Predicate::{how:?})"),
            OperatorKind::PtrAdd | OperatorKind::Gep | OperatorKind::Member => format!("{}(ed, v{id})", op.name()),
            _ => return self.unsupported(id),
        };
        let values: String = operands.iter().map(|arg| format!("v{arg}, ")).collect();
        let mut text = format!("let (i{id}, [{values}]) = {matcher}?;\n");
        text += &format!("require(ed.flags(i{id}).contains({}))?;\n", flags(required));
        if once {
            text += &format!("require(ed.has_one_use(i{id}))?;\n");
        }
        for &operand in operands {
            text += &self.pattern(operand, layout)?;
        }
        for (size, reader) in sizes.iter().zip(["stride", "member_offset"]) {
            *layout += &format!("let c{size} = &{reader}(ed, i{id})?;\n");
        }
        Ok(text)
    }

    /// Finds the lane types, and checks what the form asks of them.
    fn types(&self) -> Code {
        let (form, mut text) = (self.form, String::new());
        for (index, var) in form.types.iter().enumerate().filter(|(_, var)| var.classes != Classes::ANY) {
            let typed = (0..form.matched).filter(|&id| usize::from(form.nodes[id].ty) == index);
            let mut lanes = typed.map(|id| match form.nodes[id].is_constant {
                true => format!("Type::int(c{id}.width())"),
                false => format!("ctx.scalar_type(ed.ty(v{id}))"),
            });
            let first = match (lanes.next(), var.fixed) {
                (_, None | Some(LaneType::Int(1))) if (var.min_width, var.width_step) != (1, 1) => None,
                (first, None) => first,
                (first, Some(LaneType::Int(1))) => first.or(Some("Type::I1".into())),
                _ => None,
            };
            text += &format!("let t{index} = {};\n", first.ok_or("a type of some widths only is not supported")?);
            let demand = match var.classes {
                _ if var.fixed.is_some() => format!("t{index} == Type::I1"),
                Classes::INT => format!("t{index}.is_int()"),
                Classes::PTR => format!("t{index}.is_ptr()"),
                Classes::FLOAT => format!("is_ieee(t{index})"),
                // The operands of a compare, or a number.
                _ => "true".into(),
            };
            text += &format!(
                "require({demand}{})?;\n",
                lanes.map(|it| format!(" && {it} == t{index}")).collect::<String>()
            );
        }
        for &(a, relation, b) in &form.relations {
            text += &match relation {
                WidthRelation::Narrower => format!("require(t{a}.int_width()? < t{b}.int_width()?)?;\n"),
                // Only an offset and its pointer are related so, and an offset reaches no other bits than these.
                WidthRelation::AsWide => format!("require(t{a}.int_width()? == ctx.index_width(t{b}))?;\n"),
                WidthRelation::NoWider => return Err("a cast of floats is not supported".into()),
            };
        }
        Ok(text)
    }

    fn is_truth(&self, id: Id) -> bool {
        self.form.types[usize::from(self.form.node(id).ty)].fixed == Some(LaneType::Int(1))
    }

    fn width(&self, id: Id) -> String {
        format!("t{}.int_width()?", self.form.node(id).ty)
    }

    /// A matched value that is no constant.
    fn value(&self, id: Id) -> Code {
        if self.form.is_matched(id) && !self.form.node(id).is_constant {
            Ok(format!("v{id}"))
        } else {
            self.unsupported(id)
        }
    }

    /// A constant node, as a `bool` or an `&Int`.
    fn constant(&self, id: Id) -> Code {
        match self.form.node(id) {
            node if !node.is_constant || self.form.is_matched(id) && self.is_truth(id) => self.unsupported(id),
            node if self.form.is_matched(id) || !node.name.is_empty() => Ok(format!("c{id}")),
            _ => self.computed(id),
        }
    }

    /// The same, written out. No operation here can give poison.
    fn computed(&self, id: Id) -> Code {
        use {Opcode::*, OperatorKind::Opcode as Plain};
        let (node, is_truth) = (self.form.node(id), self.is_truth(id));
        let arg = |position: usize| self.constant(node.args[position]);
        Ok(match &node.kind {
            Kind::Literal(Literal::Int(number)) if is_truth => (*number != 0).to_string(),
            Kind::Literal(Literal::Int(number)) => format!("&Int::signed({}, {number})", self.width(id)),
            Kind::HasFlags(bits) => format!("({}).contains({})", self.shared_flags(u16::MAX, &node.args), flags(*bits)),
            Kind::Apply { op, flags } if flags.is_empty() => match op.kind() {
                Plain(Select) => format!("(if {} {{ {} }} else {{ {} }})", arg(0)?, arg(1)?, arg(2)?),
                Plain(Xor) if is_truth => format!("({} ^ {})", arg(0)?, arg(1)?),
                Plain(Add) if !is_truth => format!("&({} + {})", arg(0)?, arg(1)?),
                Plain(Mul) if !is_truth => format!("&({} * {})", arg(0)?, arg(1)?),
                Plain(SExt) if !is_truth => format!("&resize({}, {})", arg(0)?, self.width(id)),
                OperatorKind::Compare(how) if how.is_int() => {
                    format!("(icmp(Predicate::{how:?}, {}, {}) == Ok(true))", arg(0)?, arg(1)?)
                }
                _ => return self.unsupported(id),
            },
            Kind::Word(word) => self.word(id, *word, node.args[0])?,
            _ => return self.unsupported(id),
        })
    }

    fn word(&self, id: Id, word: Word, first: Id) -> Code {
        let subject = self.form.node(first);
        let pair =
            |args: &[Id]| Ok::<_, String>(format!("[{}, {}]", self.value(args[0])?, self.value(args[args.len() - 1])?));
        let is_zero = |id: Id| self.form.node(id).kind == Kind::Literal(Literal::Int(0));
        Ok(match (word, &subject.kind) {
            (Word::Known, Kind::Apply { op, .. })
                if op.predicate() == Some(Predicate::Sge) && is_zero(subject.args[1]) =>
            {
                format!("facts.is_non_negative(ed, {}, i0)", self.value(subject.args[0])?)
            }
            (Word::Fits, Kind::Apply { op, flags: terms })
                if let (OperatorKind::Opcode(opcode), [FlagTerm { mask, from, when: None }]) =
                    (op.kind(), &terms[..])
                    && from.is_empty()
                    && mask.is_power_of_two() =>
            {
                let (flag, operands, to) = (flags(*mask), pair(&subject.args)?, self.width(first));
                format!("keeps_promise(ed, facts, i0, Opcode::{opcode:?}, {flag}, {operands}, {to})")
            }
            (Word::Disjoint | Word::IsConst, _) => {
                format!(
                    "(truth(ed, facts, i0, Word::{word:?}, {}, [0; 2]) == Some(true))",
                    pair(&self.form.node(id).args)?
                )
            }
            _ => return self.unsupported(id),
        })
    }

    /// Those flags of a mask that some matched instructions all have.
    fn shared_flags(&self, mask: u16, from: &[Id]) -> String {
        from.iter().fold(flags(mask), |all, id| format!("{all} & ed.flags(i{id})"))
    }

    /// Turns a matched instruction into one of the result. Gives what must be found out first, and adds to `changes`.
    fn amend(&self, old: Id, new: Id, changes: &mut String) -> Code {
        let (before, after) = (self.form.node(old), self.form.node(new));
        let (Some(from), Kind::Apply { op, flags: terms }) = (before.operator(), &after.kind) else {
            return self.unsupported(new);
        };
        let mut text = format!("let flags{old} = {}", flags(Flags::NONE.bits()));
        for term in terms {
            let when = term.when.map_or(Ok("true".into()), |condition| self.constant(condition))?;
            text += &format!(" | ({}).when({when})", self.shared_flags(term.mask, &term.from));
        }
        text += ";\n";
        let is_branch = |op: Operator| op.kind() == OperatorKind::Opcode(Opcode::Br);
        let change = match (op.kind(), &before.args[..], &after.args[..]) {
            (_, old_args, args) if *op == from && old_args == args => format!("set_flags(ed, i{old}, flags{old});\n"),
            (OperatorKind::Compare(how), old_args, args) if from.predicate().is_some() && old_args == args => {
                format!("set_compare(ed, i{old}, Predicate::{how:?}, flags{old});\n")
            }
            (OperatorKind::PtrAdd, _, &[base, offset]) if from.reads_layout() || from == *op => {
                text += &format!("require(ed.ty(i{old}).is_ptr())?;\n");
                text += &format!("let offset{old} = Int::clone({});\n", self.constant(offset)?);
                format!("set_ptradd(ed, i{old}, flags{old}, {}, offset{old});\n", self.value(base)?)
            }
            (_, &[condition, yes, no], &[inverse, first, second])
                if is_branch(*op) && is_branch(from) && (first, second) == (no, yes) =>
            {
                let Kind::Match { once: true, .. } = self.form.node(condition).kind else {
                    return self.unsupported(new);
                };
                // The condition gets another value, which its debug records must not come to show.
                text += &format!("require(ed.debug_uses(i{condition}).next().is_none())?;\n");
                text += &self.amend(condition, inverse, changes)?;
                format!("ed.swap_ways(i{old});\n")
            }
            _ => return self.unsupported(new),
        };
        *changes += &change;
        Ok(text)
    }
}
