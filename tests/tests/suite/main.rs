//! Every integration test, in one binary so that it is linked once.

mod alignment;
mod arithmetic;
mod bad_models;
mod by_hand;
mod choices;
mod cleanup;
mod counts;
mod coverage;
mod custom;
mod detection;
mod dsp;
mod helium;
mod layer_info;
mod layers;
mod loop_sizes;
mod movement;
mod operator_table;
mod planning;
mod real_values;
mod recurrent;
mod scalar;
mod structure;
mod two_tensors;
mod types;
mod weighted;
