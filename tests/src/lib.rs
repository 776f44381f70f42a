//! What the integration tests share: a model builder, ways to run models, and seeded layers.

pub mod case;
pub mod layers;
pub mod measured;
pub mod model;
pub mod networks;
pub mod run;
