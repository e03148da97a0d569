//! Standard input and output, kept open until every call is answered.
//!
//! The SDK gives up on calls five seconds after its input ends, and a script that pipes in its
//! requests ends it long before a first scan does.

use std::collections::HashSet;

use rmcp::RoleServer;
use rmcp::model::{ClientNotification, ClientRequest, JsonRpcMessage, RequestId};
use rmcp::service::{RxJsonRpcMessage, TxJsonRpcMessage};
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;

struct Patient<T> {
    inner: T,
    unanswered: HashSet<RequestId>,
    has_ended: bool,
}

pub fn stdio() -> impl Transport<RoleServer, Error = std::io::Error> + 'static {
    let inner = AsyncRwTransport::new_server(tokio::io::stdin(), tokio::io::stdout());
    Patient { inner, unanswered: HashSet::new(), has_ended: false }
}

impl<T: Transport<RoleServer>> Transport<RoleServer> for Patient<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        item: TxJsonRpcMessage<RoleServer>,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        let answered = match &item {
            JsonRpcMessage::Response(response) => Some(&response.id),
            JsonRpcMessage::Error(error) => error.id.as_ref(),
            _ => None,
        };
        self.unanswered.retain(|id| Some(id) != answered);
        self.inner.send(item)
    }

    async fn receive(&mut self) -> Option<RxJsonRpcMessage<RoleServer>> {
        let message = if self.has_ended { None } else { self.inner.receive().await };
        self.has_ended = message.is_none();
        match &message {
            // The SDK drops this wait in order to send, and then asks again.
            None if !self.unanswered.is_empty() => std::future::pending().await,
            Some(JsonRpcMessage::Request(call)) if matches!(call.request, ClientRequest::CallToolRequest(_)) => {
                self.unanswered.insert(call.id.clone());
            }
            Some(JsonRpcMessage::Notification(notice)) => {
                if let ClientNotification::CancelledNotification(cancelled) = &notice.notification {
                    self.unanswered.retain(|id| Some(id) != cancelled.params.request_id.as_ref());
                }
            }
            _ => {}
        }
        message
    }

    fn close(&mut self) -> impl Future<Output = Result<(), T::Error>> + Send {
        self.inner.close()
    }
}
