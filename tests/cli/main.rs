//! End-to-end tests, which run the `halfarrow` binary. They are one program because each program is linked anew.

mod blocks;
mod cases;
mod command_line;
mod compare;
mod converge;
mod corners;
mod diagnostics;
mod energy;
mod exact;
mod examples;
mod export;
mod fit;
mod generated;
mod import;
mod library;
mod linear;
mod manual;
mod oracle;
mod outputs;
mod outside;
mod product;
mod report;
mod runs;
mod strokes;
mod studies;
mod symbolic;
