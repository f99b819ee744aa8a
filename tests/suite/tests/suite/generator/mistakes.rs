//! Mistakes that only the whole design or a schema shows. A line that ends in `// error: …` must
//! get that error, and no other line may get one.

use toolwright_codegen::{Error, Generator};

use super::design;

design! { names: First, Second, MyTools, My_Tools;
    toolset! { pub First = "records" {} }
    toolset! { pub Second = "Records" {} } // error: is taken by `First`
    toolset! { pub MyTools = "a" {
        /// One.
        #[capability("record.query.detail")]
        tool one() -> bool;
    } }
    #[allow(non_camel_case_types)]
    mod odd {
        toolwright::toolset! { pub My_Tools = "b" { // error: would both be the module `my_tools`
            /// Two.
            #[capability("record.query.detail")]
            tool two() -> bool; // error: belongs to a.one
        } }
    }
    use odd::My_Tools;
}

design! { agents: Ping, Pong, Third;
    toolset! { pub Left = "left" { #[doc = "Left."] tool go() -> bool; } }
    toolset! { pub Right = "right" { #[doc = "Right."] tool go() -> bool; } }
    toolset! { pub Spare = "spare" { #[doc = "Spare."] tool go() -> bool; } }
    toolset! { pub Paged = "paged" { #[doc = "Paged."] #[paged] tool go() -> bool; } }
    agent! { pub Ping = "ping" { export Left; use Right; } }
    agent! { pub Pong = "pong" {
        export Right;
        use Left; // error: cycle: ping -> pong -> ping
    } }
    agent! { pub Third = "third" {
        export Left; // error: already exported by `Ping`
        export Paged; // error: cannot export `go`
        use Spare { Confirm("go" { prompt: "{{ what }}?" }) } // error: names `what`
    } }
}

design! { contracts: Tools;
    toolset! { pub Tools = "tools" {
        /// Its example lacks the id.
        #[example("{}")]
        tool example(Id) -> bool; // error: example 1 is not valid: /id: is required
        /// Its arguments are a number.
        tool number(u8) -> bool; // error: not a JSON object
        /// Its prompt has a typo.
        #[confirm("Delete {{ idd }}?")]
        tool prompt(Id) -> bool; // error: did you mean `id`?
        /// Its prompt is cut short.
        #[confirm("Delete {{ id ?")]
        tool syntax(Id) -> bool; // error: the prompt template fails
        /// Its denial is of another type.
        #[confirm("Delete?", denied = "{\"id\": \"{{ id }}\"}")]
        tool denial(Id) -> Id; // error: does not give a valid result
        /// It injects what it lacks.
        #[inject("tenant")]
        tool absent(Id) -> bool; // error: `tenant` must be the JSON name of a top-level argument
        /// Its cursor is a number.
        #[paged(cursor = "id")]
        tool cursor(Id) -> bool; // error: must be a string
        /// Its partner is missing.
        #[paged(next = "gone")]
        tool partner(Id) -> bool; // error: partner `gone` is not a usable tool
        /// It ends a run in pages.
        #[paged]
        #[ends_run]
        tool control() -> bool; // error: a control tool cannot be paged
    } }
}

design! { imported: Wiki;
    toolset! { pub Wiki = from_schemas("wiki", "../design/schemas/untidy.jsonl"); } // error: skip: ["broken"]
}

design! { search: Seeker;
    toolset! { pub Tools = "tools" {
        /// Send a letter.
        #[finds("post a letter")]
        #[finds("what is the weather")] // error: but finds tools.weather
        tool send() -> bool;
        /// Tell the weather.
        tool weather() -> bool;
    } }
    agent! { pub Seeker = "seeker" { use Tools { Deferred() } } }
}

design! { providers: Tools;
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    pub struct Spaced {
        #[serde(rename = "first name")]
        pub _first: String,
    }
    toolset! { pub Tools = "tools" {
        /// A provider refuses the name of its field.
        tool spaced(Spaced) -> bool; // error: would refuse the field `first name`
    } }
}

design! { chains: Unfed, Misfit;
    #[derive(serde::Serialize, schemars::JsonSchema)]
    pub struct Named {
        pub name: String,
    }
    toolset! { pub Tools = "tools" {
        /// Gives a name.
        tool name() -> Named;
        /// Takes a number.
        tool take(Id) -> bool;
    } }
    chain! { pub Unfed = "unfed" {
        step Tools.name;
        step Tools.take; // error: tools.take cannot follow tools.name
    } }
    chain! { pub Misfit = "misfit" {
        step Tools.name;
        step Tools.take { id: "name" } // error: tools.take cannot follow tools.name
    } }
}

#[test]
fn every_mistake_is_reported_at_its_line() {
    let folder = tempfile::tempdir().unwrap();
    let generators = [
        Generator::new(names::Design, folder.path()),
        Generator::new(agents::Design, folder.path()),
        Generator::new(contracts::Design, folder.path()),
        Generator::new(imported::Design, folder.path()),
        Generator::new(search::Design, folder.path()),
        Generator::new(providers::Design, folder.path()),
        Generator::new(chains::Design, folder.path()),
    ];
    let mut reported = Vec::new();
    for generator in generators {
        match generator.write() {
            Err(Error::Design(errors)) => reported.extend(errors),
            other => panic!("{other:?}"),
        }
    }
    let marked = (1..).zip(include_str!("mistakes.rs").lines()).skip(2);
    let marker = ["//", " error: "].concat();
    let expected: Vec<_> =
        marked.filter_map(|(at, line)| Some((at, line.split_once(&marker)?.1))).collect();
    for (error, (line, words)) in reported.iter().zip(&expected) {
        assert_eq!((error.file, error.line), (file!(), *line), "{error}");
        assert!(error.message.contains(words), "{error}");
    }
    assert_eq!(reported.len(), expected.len(), "{reported:#?}");
}
