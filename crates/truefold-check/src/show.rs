//! Values and places, as a report shows them.

use fastrand::Rng;
use truefold_ir::{Context, Float, Int, Type, TypeKind};
use truefold_text::{constant_text, instruction_text};

use crate::machine::{Code, Place};
use crate::meaning::{Kind, Lane};
use crate::term::{ChoiceKind, Model, Program, Role, Term};

/// Reads terms in a model.
pub struct Viewer {
    pub model: Model,
}

impl Viewer {
    pub fn value(&mut self, term: Term<'_>) -> Int {
        let mut program = Program::new(&[term]);
        program.run_in(&mut self.model);
        program.value(term).clone()
    }

    pub fn holds(&mut self, condition: Term<'_>) -> bool {
        !self.value(condition).is_zero()
    }

    /// Another value that a term can have, if its `undef`s are chosen in other ways.
    pub fn other_value(&mut self, term: Term<'_>) -> Option<Int> {
        if !term.taint().undef {
            return None;
        }
        let (first, mut program, mut rng) = (self.value(term), Program::new(&[term]), Rng::with_seed(1));
        (0..32).find_map(|_| {
            program.run(|part, symbol, args| match symbol.role {
                Role::Choice(_, ChoiceKind::Undef, _) => Int::signed(part.width(), rng.i64(..) >> rng.u32(..64)),
                _ => self.model.get(symbol, part.width(), args),
            });
            Some(program.value(term).clone()).filter(|value| *value != first)
        })
    }

    pub fn lane(&mut self, ctx: &Context, lane: Lane<'_>) -> String {
        if self.holds(lane.poison) {
            return "poison".into();
        }
        let bits = self.value(lane.bits);
        let text = match lane.kind {
            Kind::Float(number) => {
                let value = Float::from_bits(number.format, bits.to_u128().expect("no float is wider"));
                constant_text(ctx, ctx.float(Type::float(number.format), value))
            }
            Kind::Pointer(_) if bits.is_zero() => "null".into(),
            Kind::Pointer(_) => format!("0x{bits:x}"),
            Kind::Int if bits.width() == 1 => bits.is_one().to_string(),
            Kind::Int => bits.to_string(),
        };
        if self.other_value(lane.bits).is_some() { format!("undef (here {text})") } else { text }
    }

    /// A value of any type. The members of an aggregate's members are listed in a row.
    pub fn lanes(&mut self, ctx: &Context, ty: Type, lanes: &[Lane<'_>]) -> String {
        let list = lanes.iter().map(|&lane| self.lane(ctx, lane)).collect::<Vec<_>>().join(", ");
        match ctx.type_kind(ty) {
            TypeKind::Vector(_) => format!("<{list}>"),
            TypeKind::Array(_) => format!("[{list}]"),
            TypeKind::Struct(_) => format!("{{ {list} }}"),
            _ => list,
        }
    }
}

/// A place in a function.
pub fn place_text(Code { ctx, body }: Code<'_>, (_, inst): Place) -> String {
    inst.map_or("the entry".into(), |inst| format!("`{}`", one_line(&instruction_text(ctx, body, inst))))
}

/// An instruction on one line. A global with no name has a number only in the text of its whole module.
pub fn one_line(text: &str) -> String {
    text.lines().map(str::trim).collect::<Vec<_>>().join(" ").replace("@<badref>", "@<unnamed>")
}
