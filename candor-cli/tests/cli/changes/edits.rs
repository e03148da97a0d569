//! Changes to a program. Each picks its place at random, and gives `None` if it does not fit there.

use fastrand::Rng;

use super::program::{Deed, MODULES, Program, Step};

pub type Edit = fn(&mut Program, &mut Rng) -> Option<()>;

pub const REFACTORINGS: [(&str, Edit); 10] = [
    ("rename a function", rename),
    ("move a function", relocate),
    ("rename a module and its functions", rename_module),
    ("extract a helper", extract),
    ("inline a call", inline),
    ("split a function", split),
    ("hand lines to a generic helper", hand_over),
    ("merge a function into its callers", dissolve),
    ("move and rename a function", |program, rng| {
        let at = pick(program, rng);
        program.functions[at].name += "_new";
        program.functions[at].module = rng.usize(..MODULES);
        Some(())
    }),
    ("extract a helper, and rename a module", |program, rng| extract(program, rng).and(rename_module(program, rng))),
];

pub const VIOLATIONS: [(&str, Edit); 10] = [
    ("a new line", new_line),
    ("a new call", new_call),
    ("a new line in a closure", |program, rng| gain(program, rng, |_, line| Step::Retry(vec![line]))),
    ("a new line in a new helper", |program, rng| {
        let module = rng.usize(..MODULES);
        gain(program, rng, |program, line| Step::Call(program.add(module, vec![line])))
    }),
    ("a new function", new_function),
    ("a new function, and an unrelated removal", beside_removal),
    ("a namesake's deed", |program, _| {
        program.formats[1] = program.formats[0].clone();
        Some(())
    }),
    ("an override", |program, _| {
        program.hook = Some(program.formats[0].clone());
        Some(())
    }),
    ("going round a port or a module", bypass),
    ("a new line, and a renamed module", |program, rng| {
        rename_module(program, rng);
        new_line(program, rng)
    }),
];

fn pick(program: &Program, rng: &mut Rng) -> usize {
    rng.choice(program.living().map(|(at, _)| at).collect::<Vec<_>>()).unwrap()
}

/// A function that has steps, and one of those.
fn pick_step(program: &Program, rng: &mut Rng) -> Option<(usize, usize)> {
    let at = pick(program, rng);
    Some((at, rng.choice(0..program.functions[at].steps.len())?))
}

fn rename(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (at, _) = pick_step(program, rng)?;
    program.functions[at].name = format!("renamed{at}");
    Some(())
}

fn relocate(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (at, _) = pick_step(program, rng)?;
    program.functions[at].module = (program.functions[at].module + rng.usize(1..MODULES)) % MODULES;
    Some(())
}

fn rename_module(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let module = program.functions[pick(program, rng)].module;
    program.modules[module] = "other".into();
    program.functions.iter_mut().filter(|it| it.module == module).for_each(|it| it.name.insert_str(0, "do_"));
    Some(())
}

fn extract(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (at, first) = pick_step(program, rng)?;
    let range = first..=rng.usize(first..program.functions[at].steps.len());
    let helper = program.add(rng.usize(..MODULES), program.functions[at].steps[range.clone()].to_vec());
    program.functions[at].steps.splice(range, [Step::Call(helper)]);
    Some(())
}

fn inline(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (at, step) = pick_step(program, rng)?;
    let Step::Call(callee) = program.functions[at].steps[step] else { return None };
    let callee = Some(program.functions[callee].clone()).filter(|it| it.module == program.functions[at].module)?;
    program.functions[at].steps.splice(step..=step, callee.steps);
    Some(())
}

fn replace_calls(program: &mut Program, callee: usize, steps: &[Step]) {
    program.functions[callee].is_removed = true;
    let replace = |step: &Step| if *step == Step::Call(callee) { steps.to_vec() } else { vec![step.clone()] };
    program.functions.iter_mut().for_each(|it| it.steps = it.steps.iter().flat_map(replace).collect());
}

fn dissolve(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (at, _) = pick_step(program, rng).filter(|(at, _)| !program.callers(*at).is_empty())?;
    replace_calls(program, at, &program.functions[at].steps.clone());
    Some(())
}

fn split(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (at, cut) = pick_step(program, rng).filter(|(_, cut)| *cut > 0)?;
    let steps = program.functions[at].steps.clone();
    let halves =
        [&steps[..cut], &steps[cut..]].map(|half| Step::Call(program.add(rng.usize(..MODULES), half.to_vec())));
    replace_calls(program, at, &halves);
    Some(())
}

fn hand_over(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (at, step) = pick_step(program, rng)?;
    let step = Some(&mut program.functions[at].steps[step]).filter(|step| matches!(step, Step::Line(..)))?;
    *step = Step::Retry(vec![step.clone()]);
    Some(())
}

/// Gives a function a deed that it lacks, by the step that `reach` makes of the line.
fn gain(program: &mut Program, rng: &mut Rng, reach: impl FnOnce(&mut Program, Step) -> Step) -> Option<()> {
    let at = pick(program, rng);
    let deed = Some(Deed::random(rng)).filter(|deed| !program.deeds(&program.functions[at].steps).contains(deed))?;
    let step = reach(program, deed.line(rng));
    program.functions[at].steps.push(step);
    Some(())
}

fn new_line(program: &mut Program, rng: &mut Rng) -> Option<()> {
    gain(program, rng, |_, line| line)
}

fn new_call(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let at = pick(program, rng);
    let call = Step::Call(rng.choice(0..at)?);
    let is_gain = !program.deeds(std::slice::from_ref(&call)).is_subset(&program.deeds(&program.functions[at].steps));
    is_gain.then(|| program.functions[at].steps.push(call))
}

fn new_function(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let module = rng.usize(..MODULES);
    let deed = Some(Deed::random(rng)).filter(|deed| !program.deeds_of_module(module).contains(deed))?;
    program.add(module, vec![deed.line(rng)]);
    Some(())
}

/// The removed function had the same effect, on another file or variable.
fn beside_removal(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (at, step) = pick_step(program, rng)?;
    let Step::Line(deed @ (Deed::Env | Deed::Fs | Deed::Write), _) = program.functions[at].steps[step] else {
        return None;
    };
    let module = Some(rng.usize(..MODULES)).filter(|module| !program.deeds_of_module(*module).contains(&deed))?;
    replace_calls(program, at, &[]);
    program.add(module, vec![Step::Line(deed, 9)]);
    Some(())
}

/// A function does for itself what it asked a port, or a function that stays in another module, to do.
fn bypass(program: &mut Program, rng: &mut Rng) -> Option<()> {
    let (at, step) = pick_step(program, rng)?;
    let function = &program.functions[at];
    let line = match function.steps[step] {
        Step::AskPort => Deed::Clock.line(rng),
        Step::Call(callee) => program.functions[callee].steps.iter().find(|it| matches!(it, Step::Line(..)))?.clone(),
        _ => return None,
    };
    // With a line of its own, or one behind a call within its module, it could be plain inlining.
    let is_near = |step: &&Step| match step {
        Step::Call(callee) => program.functions[*callee].module == function.module,
        other => **other != Step::AskPort,
    };
    let near: Vec<_> = function.steps.iter().filter(is_near).cloned().collect();
    let is_new = !program.deeds(std::slice::from_ref(&line)).is_subset(&program.deeds(&near));
    is_new.then(|| program.functions[at].steps[step] = line)
}
