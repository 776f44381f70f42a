//! What lasts between runs: resource variables, and an LSTM's variable tensors.

use dunnock_core::DType;

use super::{Exporter, Operator, Value};
use crate::import::tflite::operators::lstm_inputs;
use crate::import::tflite::schema::{activation, builtin, options};
use crate::ir::recurrent::Lstm;
use crate::ir::{Check, Contents, Site, Tensor, TensorId};

/// The inputs of an LSTM, with those of its variants.
const LSTM_INPUTS: usize = 24;

impl Exporter {
    pub(super) fn lstm(&mut self, op: &Lstm, site: Site<'_>) -> Check {
        use options::unidirectional_sequence_lstm as field;
        let mut inputs = vec![None; LSTM_INPUTS];
        lstm_inputs()
            .zip(&site.node.inputs)
            .for_each(|(position, &id)| inputs[position] = Some(id));
        let options = vec![
            (field::FUSED_ACTIVATION_FUNCTION, Value::Byte(activation::TANH)),
            (field::CELL_CLIP, Value::Float(op.clip.unwrap_or(0.0))),
            (field::TIME_MAJOR, op.time_major.into()),
        ];
        self.operators.push(Operator {
            builtin: builtin::UNIDIRECTIONAL_SEQUENCE_LSTM,
            inputs,
            outputs: site.node.outputs.clone(),
            options,
        });
        Ok(())
    }

    /// Reads or assigns one.
    pub(super) fn variable(&mut self, site: Site<'_>) -> Check {
        let (state, handle) = (site.input(0), self.handle(site.input(0)));
        if let Some(value) = site.optional(1) {
            let value = self.reshaped(value.id, state.shape.clone());
            self.push(builtin::ASSIGN_VARIABLE, &[handle, value], &[], vec![]);
        } else {
            let whole = self.graph.add(state.twin());
            self.push(builtin::READ_VARIABLE, &[handle], &[whole], vec![]);
            self.reshape_to(whole, site.node.outputs[0]);
        }
        Ok(())
    }

    fn handle(&mut self, state: &Tensor) -> TensorId {
        if let Some(&handle) = self.handles.get(&state.id) {
            return handle;
        }
        let (handle, name) = (
            self.graph.add(Tensor::new(&state.name, DType::Int32, Vec::new())),
            format!("state_{}", self.handles.len()),
        );
        for list in [&mut self.operators, &mut self.set_up] {
            let options = vec![
                (options::var_handle::CONTAINER, Value::Text(String::new())),
                (options::var_handle::SHARED_NAME, Value::Text(name.clone())),
            ];
            list.push(Operator {
                builtin: builtin::VAR_HANDLE,
                inputs: Vec::new(),
                outputs: vec![handle],
                options,
            });
        }
        if let Contents::State(bytes) = &state.contents {
            let inputs = vec![Some(handle), Some(self.graph.add(state.clone().holding(bytes)))];
            self.set_up.push(Operator {
                builtin: builtin::ASSIGN_VARIABLE,
                inputs,
                outputs: Vec::new(),
                options: Vec::new(),
            });
        }
        *self.handles.entry(state.id).or_insert(handle)
    }

    pub(super) fn call_set_up(&mut self) {
        if !self.set_up.is_empty() {
            self.push(
                builtin::CALL_ONCE,
                &[],
                &[],
                vec![(options::call_once::INIT_SUBGRAPH_INDEX, 1.into())],
            );
            self.operators.rotate_right(1);
        }
    }
}
